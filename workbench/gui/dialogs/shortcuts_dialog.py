"""The list of keys and mouse gestures."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from workbench.gui.commands import Commands
from workbench.gui.widgets import label

_OTHERS = (
    ("Hear the next or the previous component", "Arrow keys"),
    ("Send the selected components to a source", "1 to 9"),
    ("Seek, and select the components there", "Click"),
    ("Select a span of time", "Drag"),
    ("Zoom time at the pointer", "Ctrl+wheel"),
    ("Scroll time", "Shift+wheel"),
    ("Zoom frequency", "Alt+wheel"),
    ("Reset a fader", "Double-click"),
    ("In Compare: switch in place", "Digits, arrow keys"),
    ("In Compare: hear the difference; start ABX", "D; X"),
)


class ShortcutsDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        native = QKeySequence.SequenceFormat.NativeText
        entries = [
            (name, action.shortcut().toString(native))
            for name, action in commands.actions.items()
            if not action.shortcut().isEmpty()
        ] + list(_OTHERS)
        grid, rows = QGridLayout(self), -(-len(entries) // 2)
        grid.setContentsMargins(18, 14, 18, 14)
        grid.setHorizontalSpacing(22)
        grid.setVerticalSpacing(3)
        for index, (what, keys) in enumerate(entries):
            grid.addWidget(label(keys, "dim"), index % rows, index // rows * 2)
            grid.addWidget(label(what), index % rows, index // rows * 2 + 1)
