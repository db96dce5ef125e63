"""Working a window without the mouse: the keys' names, the order of Tab, and Enter."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QToolButton, QWidget

DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace  # a Mac's "delete" key is Backspace


def key_text(keys: str) -> str:
    """Keys as this system writes them: on macOS "Ctrl+R" is ⌘R, and "Ctrl+click" is ⌘click."""
    native = QKeySequence.SequenceFormat.NativeText
    if text := QKeySequence(keys).toString(native):
        return text
    # Qt names only whole shortcuts, so a letter stands in for a gesture or a missing key.
    *modifiers, last = keys.split("+")
    if last in ("Ctrl", "Shift", "Alt"):
        return key_text(f"{keys}+A").removesuffix("A").removesuffix("+")
    return key_text("+".join([*modifiers, "A"])).removesuffix("A") + last


def order_tab_stops(window: QWidget) -> None:
    """As they stand now. Qt's order is that of their making, and forms and cards are made late."""
    for first, second in pairwise(_tab_stops(window)):
        QWidget.setTabOrder(first, second)


def _tab_stops(parent: QWidget) -> Iterator[QWidget]:
    children = (child for child in parent.children() if isinstance(child, QWidget))
    shown = (child for child in children if child.isVisible() and not child.isWindow())
    for child in sorted(shown, key=cmp_to_key(_reading_order)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy():
            yield child
        yield from _tab_stops(child)


def _reading_order(first: QWidget, second: QWidget) -> int:
    a, b = first.geometry(), second.geometry()
    side_by_side = a.top() <= b.bottom() and b.top() <= a.bottom()
    return a.left() - b.left() if side_by_side else a.top() - b.top()


class EnterPresses(QObject):
    """Enter presses the button that has the focus in a window, where Space belongs to playback."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        focused, enter = QApplication.focusWidget(), (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (event.key() in enter and isinstance(focused, QAbstractButton)):
            return False
        if isinstance(focused, QToolButton) and focused.menu():
            focused.showMenu()
        else:
            focused.click()
        return True
