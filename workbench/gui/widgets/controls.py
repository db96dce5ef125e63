"""Small widgets with the program's habits: a click leaves the keys with the stage, and text from
users is never read as markup."""

import html
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QLocale, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPaintEvent,
    QValidator,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from workbench.gui.widgets import theme

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None  # None is a stretch
_PADDING = QSize(14, 10)  # of a tool button in the style sheet, with its border


def row(*items: Item, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def _filled(box: Box, items: tuple[Item, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item)
        else:
            box.addLayout(item)
    return box


def holding(layout: QLayout, name: str = "plain") -> QWidget:
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


class Scrolling(QScrollArea):
    """Scrolls up and down when it gets less than the height it wants."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.wanted_height = 100
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(holding(layout))

    def sizeHint(self) -> QSize:
        return QSize(200, self.wanted_height)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Roles are in the style sheet: heading, dim, clock, title."""
    widget = QLabel(text.upper() if role == "heading" else text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


class Readout(QLabel):
    """A changing number. It is as wide as its `widest` text, so that nothing moves beside it."""

    def __init__(self, widest: str) -> None:
        super().__init__()
        self._widest = widest
        self.setProperty("role", "dim")
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self._widest) + QSize(2, 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


def tip(text: str) -> str:
    """Any text as a tooltip that wraps."""
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>") if text else ""


def menu_text(text: str) -> str:
    """Any text for a menu or a button, where & would mark a key."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def button(
    text: str,
    help: str,
    clicked: Callable[[], object] | None = None,
    icon: str = "",
    role: str = "",
) -> QToolButton:
    widget = _tool_button(bool(text), bool(icon), role)
    widget.setText(text)
    widget.setToolTip(tip(help))
    widget.setAccessibleName(text or help)
    if icon:
        widget.setIcon(theme.icon(icon, "on_accent" if role == "primary" else "text"))
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def action_button(action: QAction, with_text: bool = True, role: str = "") -> QToolButton:
    widget = _tool_button(with_text, not action.icon().isNull(), role)
    widget.setDefaultAction(action)
    return widget


class ToolButton(QToolButton):
    """Squeezed to its padding it paints nothing, where Qt would ask for an icon of no size."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.width() > _PADDING.width() and self.height() > _PADDING.height():
            super().paintEvent(event)


def _tool_button(text: bool, icon: bool, role: str) -> QToolButton:
    styles = Qt.ToolButtonStyle
    widget = ToolButton()
    both = styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly
    widget.setToolButtonStyle(both if icon else styles.ToolButtonTextOnly)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setProperty("role", role)
    return widget


def dropped_paths(event: QDropEvent) -> list[Path]:
    """The files that another program is dragging in."""
    urls = [] if event.source() else event.mimeData().urls()
    return [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]


def choose_save_path(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    """A file to write, with the suggestion's extension whatever the user typed."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), kinds)
    if not name or name.lower().endswith(suggestion.suffix):
        return Path(name) if name else None
    path = Path(name + suggestion.suffix)  # which the dialog has not asked about
    agreed = not path.exists() or ask(parent, f"Replace {path.name}?", "It exists.", "Replace")
    return path if agreed else None


def ask(
    parent: QWidget, question: str, detail: str, *answers: str, harmless: bool = False
) -> str | None:
    """The answer chosen, or None for Cancel. Of several answers the first is the default, and must
    lose nothing. A lone answer is the default only if it is `harmless`."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, parent.window().windowTitle().replace("[*]", ""), "")
    box.setParent(parent, box.windowFlags())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    cancel = box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
    box.setEscapeButton(cancel)
    box.setDefaultButton(buttons[0] if harmless or len(buttons) > 1 else cancel)
    box.exec()
    chosen = [a for a, b in zip(answers, buttons, strict=True) if b is box.clickedButton()]
    box.deleteLater()
    return chosen[0] if chosen else None


class Choice(QComboBox):
    """Values with words for each. `chosen` fires only for the user's own choice."""

    chosen = Signal(object)

    def __init__(self, choices: Mapping[Any, str], help: str) -> None:
        super().__init__()
        self.setToolTip(tip(help))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._values: list[Any] = []
        self._words: list[str] = []
        self.offer(choices)
        self.activated.connect(lambda _: self.chosen.emit(self.value()))

    def offer(self, choices: Mapping[Any, str]) -> None:
        if (list(choices), list(choices.values())) != (self._values, self._words):
            self._values, self._words = list(choices), list(choices.values())
            self.clear()
            self.addItems(self._words)

    def shrinkable(self, characters: int) -> None:
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)

    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value))

    def shown_text(self) -> str:
        """What the closed box says. Words that do not fit end at their comma, or in an ellipsis."""
        option, metrics, text = QStyleOptionComboBox(), self.fontMetrics(), self.currentText()
        self.initStyleOption(option)
        field = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(*field, self).width()
        if metrics.horizontalAdvance(text) <= room:
            return text
        return metrics.elidedText(text.partition(", ")[0] + "…", Qt.TextElideMode.ElideRight, room)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.shown_text()
        painter = QStylePainter(self)
        with painter:
            painter.setPen(self.palette().text().color())
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change what passes under the pointer


class Number(QDoubleSpinBox):
    """Takes a decimal point or comma, leaves Space to the transport. Esc drops what is typed."""

    def __init__(self, low: float, high: float, decimals: int, unit: str, help: str) -> None:
        super().__init__()
        self.setLocale(QLocale.c())
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSuffix(f" {unit}" if unit else "")
        self.setToolTip(tip(help))
        self.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setKeyboardTracking(False)

    def textFromValue(self, value: float) -> str:
        return f"{value:.10g}"

    def validate(self, text: str, position: int) -> Any:
        text = text.replace(",", ".") if self.decimals() else text
        try:
            # Qt would drop a digit that leads out of range, and 300 would silently become 30.
            if not self.minimum() <= float(text.removesuffix(self.suffix())) <= self.maximum():
                return QValidator.State.Intermediate, text, position
        except ValueError:
            pass
        return super().validate(text, position)

    def fixup(self, text: str) -> str:
        try:
            value = float(text.removesuffix(self.suffix()))
        except ValueError:
            value = self.value()
        return self.textFromValue(min(max(value, self.minimum()), self.maximum())) + self.suffix()

    def event(self, event: QEvent) -> bool:
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent):
            if event.key() == Qt.Key.Key_Escape:
                event.accept()
                return True
            if not self._needs(event):
                return True  # and not accepted, so the shortcut fires
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setValue(self.value())
        super().keyPressEvent(event)  # which passes Enter and Esc on to the window

    def _needs(self, event: QKeyEvent) -> bool:
        """A text field would keep Space, and on Linux Ctrl+D and Ctrl+E, for itself."""
        control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        commands = (Qt.Key.Key_D, Qt.Key.Key_E) if control else (Qt.Key.Key_Space,)
        return event.key() not in commands

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Slider(QSlider):
    """A double click resets it. `moved` fires only for the user's own changes."""

    moved = Signal(int)

    def __init__(self, low: int, high: int, default: int, help: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._default = default
        self.gesture = object()  # new for each drag, so that each is one undo step
        self.setRange(low, high)
        self.setValue(default)
        self.setToolTip(tip(help))
        self.setAccessibleName(help)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.valueChanged.connect(self.moved)

    def show_value(self, value: int) -> None:
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture = object()
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.setValue(self._default)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
