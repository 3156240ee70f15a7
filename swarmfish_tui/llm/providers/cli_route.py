"""The base route for a vendor's command-line program: one process per call."""

import json
import re
import shutil
import tempfile
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import Any, override

from swarmfish_tui.config.paths import get_cache_directory
from swarmfish_tui.llm.environment import build_child_environment
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError, classify_http_error
from swarmfish_tui.llm.registry import Provider
from swarmfish_tui.llm.route import ProviderRequest, ResponseAccumulator, Route
from swarmfish_tui.util.process import ProcessResult, is_batch_file, run_process

# A program does not stream, so the timeout has to cover its whole reply.
_TIMEOUT_MULTIPLIER = 4
_MAX_OUTPUT_BYTES = 100_000_000
_MAX_QUOTED_OUTPUT_LENGTH = 200
_MAX_LOG_TAIL_LENGTH = 300
# These programs expand @path to the file's content, and prompts contain untrusted text.
_FULLWIDTH_AT_SIGN = "＠"
# Claude Code sets CLAUDECODE for its subprocesses, and refuses to start as one.
_REMOVED_VARIABLE_PREFIXES = ("SWARMFISH_", "CLAUDECODE")
_REFUSAL_PATTERN = re.compile(
    r"usage polic|content.(filter|policy)|flagged (for|as|this)|cyber_policy|prohibited.content"
    r"|blocked due to (safety|recitation|other)|safety (settings|filter)",
    re.I,
)
# Programs report an exhausted plan as HTTP 429, but a retry cannot succeed for hours.
_PLAN_LIMIT_PATTERN = re.compile(
    r"usage limit|hit your [\w ]*limit|daily quota|quota will reset|upgrade to plus", re.I
)
_HTTP_STATUS_PATTERN = re.compile(r'(?:status|code|API Error|HTTP)"?:? ?\(?([45]\d\d)\b', re.I)
_MESSAGE_PATTERNS_BY_STATUS = {
    HTTPStatus.TOO_MANY_REQUESTS: r"rate.?limit|too many requests|resource.exhausted|\b429\b",
    HTTPStatus.PAYMENT_REQUIRED: r"quota|credit",
    HTTPStatus.FORBIDDEN: (
        r"\b(log|sign)(ged|ed)? ?in\b|authenticat|unauthorized"
        r"|(unknown|unexpected) (option|argument|flag)|flags? provided but not defined"
        r"|(unknown|invalid) model|invalid.(request|argument)"
    ),
}
_ERROR_LINE_PATTERN = re.compile(
    r"^\W*(?:\w*error\b|unknown argument|flags? provided).*", re.I | re.M
)
_JSON_START_PATTERN = re.compile(r"^(?:\[ERROR\] )?(?=\[?\{)", re.M)
_NPM_SHIM_TARGET_PATTERN = re.compile(r'"%dp0%\\(node_modules\\[^"]+)"\s+%\*')


def find_command(provider: Provider) -> list[Path] | None:
    """Return the command that starts `provider.program` without a shell, or None.

    On Windows, npm installs a batch file, so its target is started directly.
    """
    executable = _find_executable(provider.program)
    if executable and not is_batch_file(executable):
        return [executable]
    shim = _find_executable(f"{provider.program}.cmd")
    if not shim:
        return None
    match = _NPM_SHIM_TARGET_PATTERN.search(shim.read_text("utf-8", "replace"))
    if not match:
        return None
    target = shim.parent.joinpath(*PureWindowsPath(match[1]).parts)
    if target.suffix == ".exe":
        return [target]
    node = _find_executable("node.exe")
    return [node, target] if node else None


def _find_executable(name: str) -> Path | None:
    # A relative result is in the working directory, which is untrusted.
    path = Path(shutil.which(name) or "")
    return path if path.is_absolute() else None


@dataclass
class CliInvocation:
    """The arguments, input and additional environment variables of one process."""

    arguments: list[str]
    stdin: str = ""
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class CliRequest:
    """A request as plain text."""

    system: str
    task: str
    schema: str
    directory: Path
    """A temporary directory, and the parent of the program's empty working directory."""

    @classmethod
    def from_request(cls, request: ProviderRequest, directory: Path) -> CliRequest:
        prompt = request.prompt
        history = [
            f"Question: {question}\nYour answer: {answer}" for question, answer in prompt.history
        ]
        system = "\n\n".join(prompt.system or ["Do as the user asks."])
        task = "\n\n".join([*history, prompt.user])
        return cls(
            system=system.replace("@", _FULLWIDTH_AT_SIGN),
            task=task.replace("@", _FULLWIDTH_AT_SIGN),
            schema=json.dumps(request.schema) if request.schema else "",
            directory=directory,
        )

    @property
    def full_text(self) -> str:
        return f"{self.system}\n\n{self.task}".strip()

    def write_file(self, name: str, content: str) -> str:
        """Write a file for the program to read, and return its path."""
        path = self.directory / name
        path.write_text(content, encoding="utf-8")
        return str(path)


class CliRoute(Route):
    supports_schema_constraints = False
    max_concurrency = 4
    fatal_exit_codes: frozenset[int] = frozenset()
    """The exit codes of failures that a retry cannot fix."""
    loads_ancestor_settings = False
    """Whether it reads settings from ancestor directories, which rules out a shared /tmp."""
    vendor_variable_prefixes: tuple[str, ...] = ()
    """The prefixes of the environment variables with which it may sign in."""

    @abstractmethod
    def build_invocation(self, request: CliRequest) -> CliInvocation:
        """Return the invocation for `request`, with the program's tools disabled."""

    @abstractmethod
    def parse_output(self, documents: list[dict[str, Any]], response: ResponseAccumulator) -> str:
        """Return the reply in `documents` and record its usage, or raise ProviderCallError."""

    @override
    async def check(self, timeout: float) -> None:
        self._require_command()

    @override
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        try:
            result = await self._run_program(request)
        except TimeoutError:
            raise ProviderCallError(FailureKind.TIMEOUT, "the request timed out") from None
        except (OSError, ValueError) as error:
            detail = f"it could not be started: {error}"
            raise ProviderCallError(FailureKind.REJECTED, detail) from None
        documents = _parse_json_objects(result.stdout)
        if not documents:
            raise self._classify_missing_output(result)
        try:
            text = self.parse_output(documents, response)
        except ProviderCallError:
            if response.usage.input_tokens:
                response.accepted = True
            raise
        except LookupError, TypeError, AttributeError, ValueError:
            detail = f"unexpected output: {result.stdout[:_MAX_QUOTED_OUTPUT_LENGTH]}"
            raise ProviderCallError(FailureKind.REJECTED, detail) from None
        response.accepted = True
        response.finished = True
        response.add(text.replace(_FULLWIDTH_AT_SIGN, "@"))

    @override
    async def close(self) -> None:
        """Do nothing, because no process outlives its call."""

    def _require_command(self) -> list[Path]:
        provider = self.spec.provider_info
        if command := find_command(provider):
            return command
        raise ProviderCallError(
            FailureKind.REJECTED, f"there is no `{provider.program}` executable on PATH"
        )

    def _create_directory(self) -> tempfile.TemporaryDirectory[str]:
        parent = None
        if self.loads_ancestor_settings:
            parent = get_cache_directory().absolute()
            parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(
            prefix="swarmfish-", dir=parent, ignore_cleanup_errors=True
        )

    async def _run_program(self, request: ProviderRequest) -> ProcessResult:
        # An inherited API key would bill the API instead of the user's plan.
        environment = build_child_environment(
            allowed_keys=self.spec.provider_info.key_variables,
            allowed_prefixes=self.vendor_variable_prefixes,
            removed_prefixes=_REMOVED_VARIABLE_PREFIXES,
        )
        with self._create_directory() as directory:
            working_directory = Path(directory, "empty")
            working_directory.mkdir()
            invocation = self.build_invocation(CliRequest.from_request(request, Path(directory)))
            return await run_process(
                [*self._require_command(), *invocation.arguments],
                directory=working_directory,
                environment={
                    **environment,
                    "PWD": str(working_directory),
                    **invocation.environment,
                },
                stdin=invocation.stdin,
                timeout=request.timeout * _TIMEOUT_MULTIPLIER,
                max_output_bytes=_MAX_OUTPUT_BYTES,
            )

    def _classify_missing_output(self, result: ProcessResult) -> ProviderCallError:
        status = HTTPStatus.FORBIDDEN if result.exit_code in self.fatal_exit_codes else None
        errors = [item["error"] for item in _parse_json_objects(result.stderr) if item.get("error")]
        if errors:
            return classify_cli_error(errors[-1], status)
        message = _summarize_log(result.stderr.strip() or result.stdout)
        return classify_cli_error(message or f"no output, exit code {result.exit_code}", status)


def classify_cli_error(error: object, status: int | None = None) -> ProviderCallError:
    """Convert a program's `error` to a failure that keeps its message.

    Without an HTTP `status`, the error's code or its message decides the kind.
    """
    fields = error if isinstance(error, dict) else {}
    message = str(fields.get("message", error))
    if _REFUSAL_PATTERN.search(message):
        return ProviderCallError(FailureKind.REFUSED, message)
    if _PLAN_LIMIT_PATTERN.search(message):
        return ProviderCallError(FailureKind.NO_CREDIT, message)
    status = status or _infer_status(fields.get("code"), message)
    failure = classify_http_error(status, message, {})
    # The program manages its own credentials, so the user is not asked for a key.
    if status == HTTPStatus.FORBIDDEN or failure.kind is FailureKind.INVALID_KEY:
        return ProviderCallError(FailureKind.REJECTED, message)
    return failure


def _infer_status(code: object, message: str) -> int:
    if isinstance(code, int) and code >= HTTPStatus.BAD_REQUEST:
        return code
    if match := _HTTP_STATUS_PATTERN.search(message):
        return int(match[1])
    for status, pattern in _MESSAGE_PATTERNS_BY_STATUS.items():
        if re.search(pattern, message, re.I):
            return status
    return HTTPStatus.INTERNAL_SERVER_ERROR


def _summarize_log(log: str) -> str:
    """Return the last error line of `log`, which notices precede and usage text may follow."""
    error_lines: list[str] = _ERROR_LINE_PATTERN.findall(log)
    return error_lines[-1] if error_lines else log.strip()[-_MAX_LOG_TAIL_LENGTH:]


def _parse_json_objects(output: str) -> list[dict[str, Any]]:
    """Parse one object, an array of objects or JSON Lines, skipping any notices between them."""
    decoder = json.JSONDecoder()
    objects: list[dict[str, Any]] = []
    end = 0
    for match in _JSON_START_PATTERN.finditer(output):
        if match.end() >= end:
            with suppress(ValueError, RecursionError):
                document, end = decoder.raw_decode(output, match.end())
                items = document if isinstance(document, list) else [document]
                objects += [item for item in items if isinstance(item, dict)]
    return objects
