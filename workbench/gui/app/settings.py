"""What the program remembers between launches."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from workbench.audio.folders import data_folder
from workbench.gui.widgets import theme

_RECENT_FILES = 8
T = TypeVar("T")


@dataclass(frozen=True)
class _Stored(Generic[T]):
    """An attribute that is kept as text in the settings file. Missing text is read as ""."""

    key: str
    parse: Callable[[str], T]
    format: Callable[[T], str] = str

    def __get__(self, settings: "UserSettings", _: type) -> T:
        return self.parse(str(settings.file.value(self.key, "", str)))

    def __set__(self, settings: "UserSettings", value: T) -> None:
        settings.file.setValue(self.key, self.format(value))
        settings.changed.emit()


def _flag(key: str, on: str) -> _Stored[bool]:
    return _Stored(key, lambda text: text == on, lambda value: on * value)


class UserSettings(QObject):
    changed = Signal()

    theme = _Stored("theme", lambda text: text if text in theme.NAMES else "dark")
    large_type = _flag("type", on="large")
    maximised = _flag("window", on="maximised")
    input_device = _Stored("input device", str)  # "" is the system's default
    output_device = _Stored("output device", str)
    export_format = _Stored("export format", str)
    # The id of a listening test, and the folder that was chosen for its results.
    results_folder = _Stored("results folder", lambda text: text.partition("\n")[::2], "\n".join)
    folder = _Stored("folder", lambda text: Path(text or Path.home()))  # where file dialogs start
    recent: _Stored[list[Path]] = _Stored(
        "recent",
        lambda text: [Path(line) for line in text.splitlines()],
        lambda paths: "\n".join(map(str, paths)),
    )

    def __init__(self) -> None:
        super().__init__()
        path = data_folder("settings") / "settings.ini"
        self.file = QSettings(str(path), QSettings.Format.IniFormat)

    def remember(self, path: Path) -> None:
        """Put a file first among the recent ones."""
        self.recent = list(dict.fromkeys([path.resolve(), *self.recent]))[:_RECENT_FILES]
        self.folder = path.resolve().parent
