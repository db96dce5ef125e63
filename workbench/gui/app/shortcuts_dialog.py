"""The list of keys and mouse gestures."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from workbench.gui.app.commands import Commands
from workbench.gui.widgets.controls import Scrolling, label, row
from workbench.gui.widgets.keyboard import key_text

Entry = tuple[Sequence[str], str]  # keys or gestures, and what they do

_FIRST = ("Play", "Sources", "Mouse", "Edit", "Run", "View", "File", "Guide")  # the most used
_DIGITS = ("1 to 9", "0")
# What is no menu's command, under the menu or the place to which it belongs.
_OTHERS: dict[str, Sequence[Entry]] = {
    "Edit": (
        (("Tab", "Shift+Tab"), "The next or the previous control"),
        (("Enter",), "Press the button that has the focus"),
    ),
    "Play": ((("Arrow keys",), "Hear the next or previous component"),),
    "Sources": ((_DIGITS, "Send components to a source, or to Rest"),),
    "Guide": ((("1 to 9",), "Choose the source to paint for"),),
    "Repair": ((("Arrow keys",), "The next or the previous repair"),),
    "Compare": (
        ((*_DIGITS, "Arrow keys"), "Switch sounds in place"),
        (("D",), "Hear the difference"),
        (("F2", "Del", "Backspace"), "Rename or remove the entry"),
        (("X",), "Start an ABX test"),
    ),
    "Lessons": (
        (("P",), "Run through iterations or time"),
        (("Left", "Right"), "Step through them"),
    ),
    "ABX test": (
        (("A", "B", "X"), "Hear that sound"),
        (("Left", "Right"), "Answer that X is A, or B"),
    ),
    "Rating test": (
        (("R", *_DIGITS), "Hear the reference, or that sound"),
        (("Left", "Right"), "The previous or the next sound"),
        (("Up", "Down"), "Rate it higher or lower"),
        (("PgUp", "PgDown", "Shift+Up", "Shift+Down"), "By ten"),
        (("Ctrl+Return",), "Go to the next page"),
        (("Ctrl+Shift+O",), "The organiser's controls"),
    ),
    "Live noise removal": ((("Space",), "Start or stop"), (("B",), "Bypass")),
    "Mouse": (
        (("Click",), "Seek, and select what sounds there"),
        (("Drag",), "Select a span of time"),
        (("Ctrl+click", "Shift+click"), "Add a component, or a range"),
        (("Double-click",), "Hear a component, or reset a fader"),
        (("Ctrl+wheel", "Pinch"), "Zoom time at the pointer"),
        (("Shift+wheel",), "Scroll time"),
        (("Alt+wheel",), "Zoom frequency"),
        (("Wheel", "Pinch"), "On the frequency axis, zoom it"),
    ),
}


class ShortcutsDialog(QDialog):
    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        halves = QGridLayout(), QGridLayout()
        for title, entries in _sections(commands).items():
            _add_section(min(halves, key=QGridLayout.rowCount), title, entries)
        for grid in halves:
            grid.setHorizontalSpacing(18)
            grid.setVerticalSpacing(3)
            grid.setRowStretch(grid.rowCount(), 1)
        page = row(*halves, spacing=28, margin=14)
        area = Scrolling(page)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLayout(row(area))
        self.resize(page.sizeHint().width() + 16, round(0.88 * parent.height()))


def _sections(commands: Commands) -> dict[str, list[Entry]]:
    native = QKeySequence.SequenceFormat.NativeText
    sections: dict[str, list[Entry]] = {title: [] for title in _FIRST}
    for title, menu in commands.menus.items():
        sections[title] = [
            ([key.toString(native) for key in action.shortcuts()], name)
            for name, action in commands.actions.items()
            if action.shortcuts() and action in menu.actions()
        ]
    for title, entries in _OTHERS.items():
        sections.setdefault(title, []).extend(
            ([key_text(key) for key in keys], what) for keys, what in entries
        )
    return sections


def _add_section(grid: QGridLayout, title: str, entries: Sequence[Entry]) -> None:
    heading = label(title, "heading")
    heading.setContentsMargins(0, 10 if grid.count() else 0, 0, 0)
    grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
    for keys, what in entries:
        line = grid.rowCount()
        grid.addWidget(label(", ".join(keys), "keys"), line, 0)
        grid.addWidget(label(what), line, 1)
