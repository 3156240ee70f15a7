"""The locations of bundled files and of the user's directories."""

import os
from pathlib import Path

import platformdirs

_APP_NAME = "swarmfish-tui"
_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# A wheel has templates/ and scenarios/ inside the package; a checkout has them beside it.
_WHEEL_DATA_DIRECTORY = _PACKAGE_DIRECTORY / "_bundled"
_DATA_DIRECTORY = (
    _WHEEL_DATA_DIRECTORY if _WHEEL_DATA_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parent
)
TEMPLATES_DIRECTORY = _DATA_DIRECTORY / "templates"
SCENARIOS_DIRECTORY = _DATA_DIRECTORY / "scenarios"
PROJECT_DIRECTORY_NAME = ".swarmfish"


def is_bundled_file(path: Path) -> bool:
    """Return whether `path` was built from one of the bundled directories. Links are ignored."""
    return path.is_relative_to(TEMPLATES_DIRECTORY) or path.is_relative_to(SCENARIOS_DIRECTORY)


def get_user_directory() -> Path:
    """Return the directory of the user's config and approvals, which is outside every project."""
    return Path(os.environ.get("SWARMFISH_HOME") or platformdirs.user_config_dir(_APP_NAME))


def get_cache_directory() -> Path:
    """Return the directory of downloaded models and data."""
    return Path(os.environ.get("SWARMFISH_CACHE") or platformdirs.user_cache_dir(_APP_NAME))


def get_log_path() -> Path:
    """Return the path of the debug log, which may not exist."""
    home = os.environ.get("SWARMFISH_HOME")
    directory = Path(home, "logs") if home else Path(platformdirs.user_log_dir(_APP_NAME))
    return directory / "debug.log"


def find_config_file(directory: Path) -> Path:
    """Return `config.yaml` in `directory`, or `config.yml` if only that exists."""
    default_path = directory / "config.yaml"
    alternative_path = directory / "config.yml"
    if alternative_path.exists() and not default_path.exists():
        return alternative_path
    return default_path
