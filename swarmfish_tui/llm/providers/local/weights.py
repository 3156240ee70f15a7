"""The location and the download of an embedded model's weights."""

import asyncio
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from swarmfish_tui.config.paths import get_cache_directory
from swarmfish_tui.domain.errors import InputError, StoppedEarly
from swarmfish_tui.domain.events import EventCallback, Progress
from swarmfish_tui.llm.providers.local.child_process import ChildProcess
from swarmfish_tui.llm.spec import ModelSpec

_HUB_MODEL_PATTERN = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<file>(?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?"
)
_PARTIAL_MODEL_PATTERN = re.compile("mmproj|-of-")
_CHECKPOINT_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
_PREFERRED_QUANTIZATIONS = ("q4_k_m", "q4_0", "q4", "q5", "q8")
_HUB_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class DownloadPlan:
    repo: str
    files: list[str]
    size: int
    """The total size in bytes."""


def get_engine_version() -> str:
    """Return the embedded engine's version, or raise InputError if it is not installed."""
    from importlib import metadata  # Slow to import.

    try:
        return metadata.version("xllamacpp")
    except metadata.PackageNotFoundError:
        raise InputError(
            "The embedded engine (xllamacpp) has no build for this platform. Use a hosted model "
            "or Ollama.",
            cli_hint="For Ollama, pass --model ollama:ID.",
        ) from None


async def detect_device() -> str:
    """Return "CPU" or the names of the engine's GPUs. Raise InputError if it cannot be loaded."""
    # A child process contains a crash of the native library.
    child = await ChildProcess.start_module("swarmfish_tui.llm.providers.local.devices", {})
    try:
        message = await anext(child.read_messages(), None)
        if message is None:
            raise InputError(
                f"The embedded engine could not be loaded: {await child.read_stderr_tail()}"
            )
        return ", ".join(message["gpus"]) or "CPU"
    finally:
        await child.kill_process()


def get_weights_path(spec: ModelSpec) -> Path:
    """Return the file that `spec` names, or the cache path of a repository's model."""
    path = Path(spec.model).expanduser()
    if path.is_file():
        return path
    match = _HUB_MODEL_PATTERN.fullmatch(spec.model)
    if not match or match["repo"].endswith(".gguf"):
        raise InputError(
            f"local:{spec.model}: no such file, and not a repository name (owner/name)"
        )
    stem = spec.model.removesuffix(".gguf").replace("/", "--")
    return get_cache_directory() / "models" / f"{stem}.gguf"


async def plan_download(spec: ModelSpec) -> DownloadPlan:
    """Look up the files of `spec` on Hugging Face, without downloading them."""
    return await asyncio.to_thread(_query_hub, spec)


def _query_hub(spec: ModelSpec) -> DownloadPlan:
    import huggingface_hub as hub  # Slow to import.

    match = _HUB_MODEL_PATTERN.fullmatch(spec.model)
    assert match
    repo = match["repo"]
    try:
        siblings = hub.model_info(repo, timeout=_HUB_TIMEOUT_SECONDS).siblings or []
        if match["file"]:
            files = [match["file"]]
        else:
            files = _choose_files(repo, [sibling.rfilename for sibling in siblings])
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(repo, name)).size or 0 for name in files)
    except InputError:
        raise
    except Exception as error:  # The client raises its own errors, HTTP errors and OS errors.
        message_lines = str(error).strip().splitlines()
        cause = message_lines[0] if message_lines else type(error).__name__
        raise InputError(
            f"Could not look up {spec.model} on Hugging Face: {cause} "
            "Check the name and the connection, or name a file with local:FILE.gguf."
        ) from error
    return DownloadPlan(repo, files, size)


def _choose_files(repo: str, file_names: list[str]) -> list[str]:
    """Return the preferred single-file GGUF model, or else a convertible checkpoint."""
    gguf_names = [
        name
        for name in file_names
        if name.endswith(".gguf") and not _PARTIAL_MODEL_PATTERN.search(name)
    ]
    for quantization in _PREFERRED_QUANTIZATIONS:
        for name in gguf_names:
            if quantization in name.lower():
                return [name]
    if gguf_names:
        return gguf_names[:1]
    if "smollm2" not in repo.lower() or not set(_CHECKPOINT_FILES) <= set(file_names):
        raise InputError(
            f"{repo} has no single-file GGUF model, and only SmolLM2 weights can be converted. "
            "Name a GGUF repository, or local:FILE.gguf."
        )
    return _CHECKPOINT_FILES


async def download_weights(spec: ModelSpec, plan: DownloadPlan, emit: EventCallback) -> None:
    """Download the files of `plan` in a child process, and emit its progress."""
    target = get_weights_path(spec)
    child = await ChildProcess.start_module(
        "swarmfish_tui.llm.providers.local.download", {**asdict(plan), "target": str(target)}
    )
    labels = {"download": f"Downloading {spec.name}", "convert": f"Preparing {spec.name}"}
    try:
        async for message in child.read_messages():
            if "error" in message:
                raise StoppedEarly(f"Could not fetch {spec.name}: {message['error']}")
            stage = message["stage"]
            emit(Progress(stage, labels[stage], done=message["done"], total=message["total"]))
        if not target.exists():
            raise StoppedEarly(f"Could not fetch {spec.name}: {await child.read_stderr_tail()}")
    finally:
        await child.kill_process()
