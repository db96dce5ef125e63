"""Buttons and menus. A click on a button does not take the keyboard focus from the viewers."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.text import tooltip

_PADDING = QSize(14, 10)  # of a tool button in the style sheet, with its border


def button(
    text: str,
    help: str,
    clicked: Callable[[], object] | None = None,
    icon: str = "",
    role: str = "",
    *,
    toggles: bool = False,
    wide: bool = False,
    menu: QMenu | None = None,
) -> QToolButton:
    """A `wide` button takes the spare width. One with a `menu` opens it when pressed."""
    widget = _tool_button(bool(text), bool(icon), role, wide)
    widget.setCheckable(toggles)
    if menu:
        widget.setMenu(menu)
    widget.setText(text)
    widget.setToolTip(tooltip(help))
    widget.setAccessibleName(text or help)
    if icon:
        widget.setIcon(theme.icon(icon, "on_accent" if role == "primary" else "text"))
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def action_button(
    action: QAction, with_text: bool = True, role: str = "", wide: bool = False
) -> QToolButton:
    widget = _tool_button(with_text, not action.icon().isNull(), role, wide)
    widget.setDefaultAction(action)
    return widget


class ToolButton(QToolButton):
    """Paints nothing when squeezed down to its padding, where Qt would warn of an empty icon."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.width() > _PADDING.width() and self.height() > _PADDING.height():
            super().paintEvent(event)


def _tool_button(text: bool, icon: bool, role: str, wide: bool) -> QToolButton:
    styles = Qt.ToolButtonStyle
    widget = ToolButton()
    both = styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly
    widget.setToolButtonStyle(both if icon else styles.ToolButtonTextOnly)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setProperty("role", role)
    if wide:
        widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


def dynamic_menu(parent: QWidget, fill: Callable[[QMenu], object]) -> QMenu:
    """A menu whose items are added by `fill` each time it opens."""
    menu = QMenu(parent)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    return menu


def temporary_menu(parent: QWidget) -> QMenu:
    """A menu that deletes itself when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def add_option(menu: QMenu, text: str, checked: bool, chosen: Callable[[], object]) -> QAction:
    """Add a menu item with a tick."""
    action = menu.addAction(text, chosen)
    action.setCheckable(True)
    action.setChecked(checked)
    return action
