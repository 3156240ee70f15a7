"""The child process that downloads a model, and converts it if it is not a GGUF file."""

import io
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import hf_hub_download
from tqdm import tqdm

from swarmfish_tui.llm.providers.local.child_process import read_parent_config, send_message
from swarmfish_tui.storage.temporary import retry_while_locked

# The checkpoint and its GGUF conversion are on disk at the same time.
_CONVERSION_SPACE_FACTOR = 1.4


def _download_files(repo: str, files: list[str], *, size: int, directory: Path) -> None:
    completed_bytes = 0
    reported_bytes = 0

    class ProgressReporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            # A Xet download has two bars: bytes received and bytes written.
            nonlocal reported_bytes
            reported_bytes = max(reported_bytes, min(size, completed_bytes + int(self.n)))
            send_message(stage="download", done=reported_bytes, total=size)

    for name in files:
        path = hf_hub_download(repo, name, local_dir=directory, tqdm_class=ProgressReporter)
        completed_bytes += Path(path).stat().st_size
    send_message(stage="download", done=size, total=size)


def _require_free_space(directory: Path, required_bytes: float) -> None:
    free_bytes = shutil.disk_usage(directory).free
    if free_bytes < required_bytes:
        raise OSError(
            f"{directory} has {free_bytes / 1e9:.1f} GB free, "
            f"and {required_bytes / 1e9:.1f} GB is required"
        )


def _report_conversion(done: int, total: int) -> None:
    send_message(stage="convert", done=done, total=total)


def _install_model(repo: str, files: list[str], *, size: int, target: Path) -> None:
    staging_directory = target.with_suffix(".download")
    model_path = staging_directory / files[0]
    converted_path = staging_directory / "converted.gguf"
    needs_conversion = model_path.suffix != ".gguf"
    # A killed process leaves partial files, and huggingface_hub cannot resume them.
    for path in [converted_path, *staging_directory.rglob("*.incomplete")]:
        path.unlink(missing_ok=True)
    staged_paths = (staging_directory / name for name in files)
    staged_bytes = sum(path.stat().st_size for path in staged_paths if path.exists())
    peak_bytes = size * _CONVERSION_SPACE_FACTOR if needs_conversion else size
    _require_free_space(target.parent, peak_bytes - staged_bytes)
    _download_files(repo, files, size=size, directory=staging_directory)
    if needs_conversion:
        from swarmfish_tui.llm.providers.local.convert import convert_checkpoint  # Imports NumPy.

        convert_checkpoint(staging_directory, converted_path, _report_conversion)
        model_path = converted_path
    retry_while_locked(lambda: model_path.replace(target))
    shutil.rmtree(staging_directory, ignore_errors=True)


def main() -> None:
    config = read_parent_config()
    target = Path(config["target"])
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                _install_model(config["repo"], config["files"], size=config["size"], target=target)
    except Exception as error:  # The parent reports every error.
        send_message(error=str(error) or type(error).__name__)


if __name__ == "__main__":
    main()
