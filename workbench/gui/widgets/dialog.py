"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QWidget

from workbench.audio.encodings import LISTED_SUFFIXES
from workbench.gui.widgets.controls import column

AUDIO_FILES = " ".join(f"*{suffix}" for suffix in LISTED_SUFFIXES)
AUDIO_FILTER = f"Audio and video ({AUDIO_FILES});;All files (*)"


class Dialog(QDialog):
    """Show it with `open`, which does not block, and it deletes itself when closed."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._buttons = QDialogButtonBox()
        self.confirm = self._buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = self._buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.confirm.setToolTip("Go ahead (Enter)")
        self.cancel.setToolTip("Leave this dialog (Esc)")
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)

    def fill(self, *items: QWidget | QLayout | None) -> None:
        self.setLayout(column(*items, self._buttons, spacing=10, margin=16))
        self.confirm.setDefault(True)
