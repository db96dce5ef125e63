"""What the program remembers between launches."""

from pathlib import Path

from PySide6.QtCore import QSettings

from workbench.audio.folders import data_folder

_RECENT_FILES = 8


class Settings:
    def __init__(self) -> None:
        path = data_folder("settings") / "settings.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self._store.value(key, default, str))

    def set_text(self, key: str, value: str) -> None:
        self._store.setValue(key, value)

    def recent(self) -> list[Path]:
        return [Path(line) for line in self.text("recent").splitlines()]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent()])
        self.set_text("recent", "\n".join(map(str, list(paths)[:_RECENT_FILES])))
        self.set_text("folder", str(path.resolve().parent))

    def folder(self) -> Path:
        """Where file dialogs start."""
        return Path(self.text("folder", str(Path.home())))
