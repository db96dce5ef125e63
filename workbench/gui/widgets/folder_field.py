"""Where to write: a folder that is typed or chosen."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit

from workbench.gui.widgets.controls import button, row, tip


class FolderField(QLineEdit):
    """A relative path counts from `base`. Add `with_button()` to a layout."""

    def __init__(self, base: Path, suggestion: Path, help: str) -> None:
        super().__init__(str(suggestion))
        self._base = base
        self.setToolTip(tip(help))
        self.setMinimumWidth(340)

    def path(self) -> Path:
        # Path.expanduser raises for a user that does not exist.
        return self._base / os.path.expanduser(self.text().strip())  # noqa: PTH111

    def with_button(self) -> QHBoxLayout:
        return row(self, button("Choose…", "Choose a folder.", self._choose))

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Write to", str(self.path().parent)):
            self.setText(folder)
