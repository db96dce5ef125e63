"""Keyboard support: the names of keys, shortcuts of one page, the Tab order, and Enter."""

from collections.abc import Callable, Iterator, Mapping
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractButton, QApplication, QToolButton, QWidget

DELETE_KEYS = Qt.Key.Key_Delete, Qt.Key.Key_Backspace  # a Mac's "delete" key is Backspace


# The direction in which each arrow key moves through a list.
ARROW_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1}
DIGITS = "1234567890"  # in the order of the keyboard
KeyHandlers = Mapping[str, Callable[[], object]]


def bind(page: QWidget, keys: KeyHandlers, repeat: bool = True) -> None:
    """Add shortcuts that work while the page is visible."""
    for key, handler in keys.items():
        QShortcut(QKeySequence(key), page, handler).setAutoRepeat(repeat)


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
    """Make Tab follow the widgets' places on screen.

    Qt's own order is that of their creation, and forms and cards are created late.
    """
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
    """Makes Enter press the focused button, because Space is reserved for playback."""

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
