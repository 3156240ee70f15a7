"""The arguments and output format of each vendor's program, according to its documentation."""

import json
from typing import Any, override

from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.providers.anthropic_usage import read_anthropic_usage
from swarmfish_tui.llm.providers.cli_route import (
    CliInvocation,
    CliRequest,
    CliRoute,
    classify_cli_error,
)
from swarmfish_tui.llm.route import ResponseAccumulator

_DENY_ALL_TOOLS_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
# Codex enables these by default, and prompts contain untrusted text.
_DISABLED_CODEX_FEATURES = (
    "shell_tool",
    "unified_exec",
    "apps",
    "plugins",
    "hooks",
    "multi_agent",
    "browser_use",
    "browser_use_external",
    "computer_use",
    "view_image",
    "image_generation",
)
_GOOGLE_VARIABLE_PREFIXES = ("GEMINI_", "GOOGLE_")


class ClaudeCliRoute(CliRoute):
    vendor_variable_prefixes = ("ANTHROPIC_", "CLAUDE_")

    @override
    def build_invocation(self, request: CliRequest) -> CliInvocation:
        arguments = ["-p", "--safe-mode", "--tools", "", "--strict-mcp-config"]
        arguments += ["--disable-slash-commands", "--no-session-persistence"]
        arguments += ["--system-prompt-file", request.write_file("system.md", request.system)]
        arguments += ["--model", self.spec.model, "--output-format", "json"]
        if request.schema:
            arguments += ["--json-schema", request.schema]
        return CliInvocation(arguments, stdin=request.task)

    @override
    def parse_output(self, documents: list[dict[str, Any]], response: ResponseAccumulator) -> str:
        # With the user's `verbose` setting, it prints every message.
        result = [message for message in documents if message["type"] == "result"][-1]
        read_anthropic_usage(result.get("usage") or {}, response.usage)
        if cost := result.get("total_cost_usd"):
            response.accepted = True
            response.reported_cost = float(cost)
        if result.get("stop_reason") == "refusal":
            raise ProviderCallError(FailureKind.REFUSED, result.get("result") or "refusal")
        if result["subtype"] != "success" or result.get("is_error"):
            message = result.get("result") or "; ".join(result.get("errors") or [result["subtype"]])
            raise classify_cli_error(message, result.get("api_error_status"))
        return _get_reply_text(result, "result")


class CodexCliRoute(CliRoute):
    vendor_variable_prefixes = ("CODEX_", "OPENAI_")

    @override
    def build_invocation(self, request: CliRequest) -> CliInvocation:
        arguments = ["exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check"]
        arguments += ["--sandbox", "read-only", "--model", self.spec.model]
        for feature in _DISABLED_CODEX_FEATURES:
            arguments += ["-c", f"features.{feature}=false"]
        arguments += ["-c", 'web_search="disabled"', "-c", "project_doc_max_bytes=0"]
        if request.schema:
            arguments += ["--output-schema", request.write_file("schema.json", request.schema)]
        arguments += ["--json", "-"]
        return CliInvocation(arguments, stdin=request.full_text)

    @override
    def parse_output(self, documents: list[dict[str, Any]], response: ResponseAccumulator) -> str:
        last_event = documents[-1]
        if last_event["type"] != "turn.completed":
            error = last_event.get("error") or last_event.get("message")
            raise classify_cli_error(error or "the output ended without a turn.completed event")
        _read_usage(last_event.get("usage") or {}, "cached_input_tokens", response)
        for event in reversed(documents):
            if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
                return str(event["item"]["text"])
        return ""


class GeminiCliRoute(CliRoute):
    # Authentication, input, sandbox, configuration and workspace trust errors.
    fatal_exit_codes = frozenset({41, 42, 44, 52, 55})
    loads_ancestor_settings = True
    vendor_variable_prefixes = _GOOGLE_VARIABLE_PREFIXES

    @override
    def build_invocation(self, request: CliRequest) -> CliInvocation:
        # The text of -p is appended to standard input.
        arguments = ["-p", "Reply.", "-e", "none"]
        arguments += ["--policy", request.write_file("deny.toml", _DENY_ALL_TOOLS_POLICY)]
        arguments += ["--allowed-mcp-server-names", "none"]
        arguments += ["--model", self.spec.model, "--output-format", "json"]
        environment = {
            "GEMINI_SYSTEM_MD": request.write_file("system.md", request.system),
            # A headless run exits in an untrusted directory. This one is new and empty.
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        # A leading slash would be parsed as a command.
        prompt = f"Task:\n{request.task}"
        if request.schema:  # It has no flag for a schema.
            prompt += f"\n\nReply with only JSON of this schema: {request.schema}"
        return CliInvocation(arguments, stdin=prompt, environment=environment)

    @override
    def parse_output(self, documents: list[dict[str, Any]], response: ResponseAccumulator) -> str:
        result = documents[-1]
        usage = response.usage
        for model_stats in ((result.get("stats") or {}).get("models") or {}).values():
            counts = model_stats.get("tokens") or {}
            usage.input_tokens += counts.get("prompt", 0)
            usage.output_tokens += counts.get("candidates", 0) + counts.get("thoughts", 0)
            usage.cache_read_tokens += counts.get("cached", 0)
        if result.get("error"):
            raise classify_cli_error(result["error"])
        return _get_reply_text(result, "response")


class AntigravityCliRoute(CliRoute):
    """It has no flag to disable tools. Without a terminal it denies those that need permission."""

    vendor_variable_prefixes = _GOOGLE_VARIABLE_PREFIXES

    @override
    def build_invocation(self, request: CliRequest) -> CliInvocation:
        # Only stream-json input takes the prompt on standard input, which has no length limit.
        arguments = ["--input-format", "stream-json", "--output-format", "stream-json"]
        arguments += ["--mode", "plan", "--sandbox", "--model", self.spec.model]
        if request.schema:
            arguments += ["--json-schema", request.write_file("schema.json", request.schema)]
        message = {"role": "user", "content": f"Use no tools.\n\n{request.full_text}"}
        return CliInvocation(
            arguments, stdin=json.dumps({"event": "user", "message": message}) + "\n"
        )

    @override
    def parse_output(self, documents: list[dict[str, Any]], response: ResponseAccumulator) -> str:
        results = [event["result"] for event in documents if event.get("event") == "result"]
        # A failure at startup is a result without the event wrapper.
        result = results[-1] if results else documents[-1]
        if "event" in result:
            raise ProviderCallError(
                FailureKind.TRANSIENT, "the output ended without a result event"
            )
        _read_usage(result.get("usage") or {}, "cache_read_tokens", response)
        if result.get("error") or result["status"] != "SUCCESS":
            raise classify_cli_error(result.get("error") or result["status"])
        return _get_reply_text(result, "response")


def _get_reply_text(result: dict[str, Any], text_key: str) -> str:
    structured_output = result.get("structured_output")
    if structured_output is None:
        return str(result[text_key] or "")
    return json.dumps(structured_output, ensure_ascii=False)


def _read_usage(counts: dict[str, Any], cached_key: str, response: ResponseAccumulator) -> None:
    usage = response.usage
    usage.input_tokens = int(counts.get("input_tokens") or 0)
    usage.output_tokens = int(counts.get("output_tokens") or 0)
    usage.cache_read_tokens = int(counts.get(cached_key) or 0)
