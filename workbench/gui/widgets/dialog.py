"""The base class of dialogs, and questions to the user."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QWidget

from workbench.gui.widgets.layout import LayoutItem, column


class Dialog(QDialog):
    """Show it with `open`, which does not block. It deletes itself when it is closed."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._buttons = QDialogButtonBox()
        self.confirm = self._buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = self._buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.confirm.setProperty("role", "primary")  # or its width would not allow for bold text
        self.confirm.setToolTip("Go ahead (Enter)")
        self.cancel.setToolTip("Leave this dialog (Esc)")
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)

    def fill(self, *items: LayoutItem) -> None:
        self.setLayout(column(*items, self._buttons, spacing=10, margin=16))
        self.confirm.setDefault(True)


def ask(parent: QWidget, question: str, detail: str, **answers: str) -> str | None:
    """Show a button for each of the `answers`, which are given as id="Label".

    Returns the id of the chosen answer, or None for Cancel. Enter must never lose anything: it
    chooses the first of several answers, so that one has to be safe, or else Cancel.
    """
    box = QMessageBox(QMessageBox.Icon.NoIcon, parent.window().windowTitle().replace("[*]", ""), "")
    box.setParent(parent, box.windowFlags())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    buttons = [box.addButton(text, QMessageBox.ButtonRole.AcceptRole) for text in answers.values()]
    cancel = box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
    box.setEscapeButton(cancel)
    box.setDefaultButton(buttons[0] if len(buttons) > 1 else cancel)
    box.exec()
    box.deleteLater()
    return next(
        (a for a, b in zip(answers, buttons, strict=True) if b is box.clickedButton()), None
    )
