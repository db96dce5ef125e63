"""Short ways to build layouts."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

_BoxLayout = TypeVar("_BoxLayout", bound=QBoxLayout)
# None is a stretch, a number is a gap in pixels, and a pair comes from `grow`.
LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None


def row(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: LayoutItem, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def grow(item: QWidget | QLayout, factor: int = 1) -> LayoutItem:
    """Let an item of a row or column take the spare room, in proportion to `factor`."""
    return item, factor


def _filled(box: _BoxLayout, items: Iterable[LayoutItem], spacing: int, margin: int) -> _BoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for each in items:
        item, stretch = each if isinstance(each, tuple) else (each, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QWidget):
            box.addWidget(item, stretch)
        else:
            box.addLayout(item, stretch)
    return box


def grid(*rows: Iterable[QWidget], spacing: int = 4) -> QGridLayout:
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for y, widgets in enumerate(rows):
        for x, widget in enumerate(widgets):
            layout.addWidget(widget, y, x)
    return layout


def form_layout(rows: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    for name, field in rows.items():
        layout.addRow(name, field)
    return layout


def splitter(sizes: Mapping[QWidget, int], handle: int, vertical: bool = False) -> QSplitter:
    """A splitter whose panes start with these relative sizes."""
    widget = QSplitter(childrenCollapsible=False, handleWidth=handle)
    widget.setOrientation(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    for pane in sizes:
        widget.addWidget(pane)
    widget.setSizes(list(sizes.values()))
    return widget


def clear_layout(layout: QLayout) -> None:
    """Empty a layout and delete its widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)


def discard(widget: QWidget) -> None:
    """Take a widget out of the window at once, and delete it when the current event is over."""
    widget.hide()
    widget.deleteLater()


def set_visible(visible: object, *widgets: QWidget) -> None:
    for widget in widgets:
        widget.setVisible(bool(visible))


def set_enabled(enabled: object, *widgets: QWidget) -> None:
    for widget in widgets:
        widget.setEnabled(bool(enabled))


def container(layout: QLayout, name: str = "plain") -> QWidget:
    """A widget with this layout. The style sheet selects on `name`."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


class ScrollArea(QScrollArea):
    """Scrolls vertically when it gets less than `wanted_height`."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.wanted_height = 100
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(container(layout))

    def fit_height(self, width: int, most: int) -> None:
        """Ask for the height that the content needs at this width, and scroll to its top."""
        content = self.widget()
        assert content
        self.wanted_height = min(max(content.heightForWidth(width - 20), 0) + 4, most)
        self.verticalScrollBar().setValue(0)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(200, self.wanted_height)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(self.sizeHint())
