"""Where the program keeps files of its own. WORKBENCH_HOME moves them all under one folder."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from workbench.core.errors import WorkbenchError, explained

_NAME = "separation-workbench"


def cache_folder() -> Path:
    """The folder for what can be computed again."""
    return _folder("cache", platformdirs.user_cache_path(_NAME, appauthor=False))


def scratch_folder() -> Path:
    """The folder for unnamed audio files: the cache or, if that is read-only, the temp folder."""
    with suppress(WorkbenchError):
        if os.access(folder := cache_folder(), os.W_OK):
            return folder
    return Path(tempfile.gettempdir())


def data_folder(name: str) -> Path:
    """A folder for what must last: settings, autosaves, learned sounds, dragged stems."""
    return _folder(name, platformdirs.user_data_path(_NAME, appauthor=False) / name)


def _folder(name: str, default: Path) -> Path:
    home = os.environ.get("WORKBENCH_HOME")
    folder = Path(home, name) if home else default
    with explained(f"Cannot create {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
