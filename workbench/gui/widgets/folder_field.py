"""A field for an output folder, which can be typed or chosen in a dialog."""

import os
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QLineEdit

from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.files import choose_folder
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import tooltip


class FolderField(QLineEdit):
    """A relative path counts from `base`. Add `with_button()` to a layout."""

    def __init__(self, base: Path, suggestion: Path, help: str, title: str = "Write to") -> None:
        super().__init__(str(suggestion))
        self._base, self._title = base, title
        self.setToolTip(tooltip(help))
        self.setMinimumWidth(340)

    def path(self) -> Path:
        # Path.expanduser raises for a user that does not exist.
        return self._base / os.path.expanduser(self.text().strip())  # noqa: PTH111

    def with_button(self) -> QHBoxLayout:
        return row(self, button("Choose…", "Choose a folder.", self._choose))

    def _choose(self) -> None:
        if folder := choose_folder(self, self._title, self.path().parent):
            self.setText(str(folder))
