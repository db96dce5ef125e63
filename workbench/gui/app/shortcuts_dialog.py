"""The list of keys and mouse gestures."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from workbench.gui.app.commands import Commands
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import ScrollArea, row
from workbench.gui.widgets.text import label

_Shortcut = tuple[Sequence[str], str]  # keys or gestures, and what they do

# The sections, the most used first. One with a menu's id also lists that menu's commands.
_TITLES = {
    "play": "Play", "sources": "Sources", "mouse": "Mouse", "edit": "Edit", "steps": "Steps",
    "view": "View", "file": "File", "guide": "Guide", "compare": "Compare", "lessons": "Lessons",
    "help": "Help", "repair": "Repair", "abx": "ABX test", "rating": "Rating test",
    "live": "Live noise removal",
}  # fmt: skip
_DIGITS = ("1 to 9", "0")
# The keys and gestures that are not commands, by section.
_OTHERS: dict[str, Sequence[_Shortcut]] = {
    "edit": (
        (("Tab", "Shift+Tab"), "The next or the previous control"),
        (("Enter",), "Press the button that has the focus"),
    ),
    "play": ((("Arrow keys",), "Hear the next or previous component"),),
    "sources": (
        (_DIGITS, "Send components to a source, or to Rest"),
        (("Alt+1 to 9",), "Send them for the selected time only"),
    ),
    "guide": ((("1 to 9",), "Choose the source to paint for"),),
    "repair": ((("Arrow keys",), "The next or the previous repair"),),
    "compare": (
        ((*_DIGITS, "Arrow keys"), "Switch sounds in place"),
        (("D",), "Hear the difference"),
        (("F2", "Del", "Backspace"), "Rename or remove the entry"),
        (("X",), "Start an ABX test"),
    ),
    "lessons": (
        (("P",), "Run through iterations or time"),
        (("Left", "Right"), "Step through them"),
    ),
    "abx": (
        (("A", "B", "X"), "Hear that sound"),
        (("Left", "Right"), "Answer that X is A, or B"),
    ),
    "rating": (
        (("R", *_DIGITS), "Hear the reference, or that sound"),
        (("Left", "Right"), "The previous or the next sound"),
        (("Up", "Down"), "Rate it higher or lower"),
        (("PgUp", "PgDown", "Shift+Up", "Shift+Down"), "By ten"),
        (("Ctrl+Return",), "Go to the next page"),
        (("Ctrl+Shift+O",), "The organiser's controls"),
    ),
    "live": ((("Space",), "Start or stop"), (("B",), "Bypass")),
    "mouse": (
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
        for section, title in _TITLES.items():
            _add_section(min(halves, key=QGridLayout.rowCount), title, _listed(commands, section))
        for grid in halves:
            grid.setHorizontalSpacing(18)
            grid.setVerticalSpacing(3)
            grid.setRowStretch(grid.rowCount(), 1)
        page = row(*halves, spacing=28, margin=14)
        area = ScrollArea(page)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setLayout(row(area))
        self.resize(page.sizeHint().width() + 16, round(0.88 * parent.height()))


def _listed(commands: Commands, section: str) -> list[_Shortcut]:
    in_menu = [
        ([key.toString() for key in action.shortcuts()], commands.titles[id])
        for id, action in commands.actions.items()
        if action.shortcuts() and id.startswith(f"{section}.")
    ]
    return [*in_menu, *_OTHERS.get(section, ())]


def _add_section(grid: QGridLayout, title: str, entries: Sequence[_Shortcut]) -> None:
    heading = label(title, "heading")
    heading.setContentsMargins(0, 10 if grid.count() else 0, 0, 0)
    grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
    for keys, what in entries:
        line = grid.rowCount()
        grid.addWidget(label(", ".join(map(key_text, keys)), "keys"), line, 0)
        grid.addWidget(label(what), line, 1)
