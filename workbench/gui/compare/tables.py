"""A table whose columns sort by value rather than by their text."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from workbench.gui.widgets.painting import RIGHT
from workbench.gui.widgets.text import tooltip

TableCell = str | tuple[float | None, str]  # text, or a number and its format


def natural_order(text: str) -> str:
    """A key by which “Listener 2” comes before “Listener 10”."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), text.casefold())


class SortableRow(QTreeWidgetItem):
    def __init__(self, index: int, cells: Sequence[TableCell]) -> None:
        super().__init__()
        self.index, self._keys = index, list[Any]()
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                self._keys.append((math.inf, natural_order(cell)))
                self.setText(column, cell)
                self.setToolTip(column, tooltip(cell))
                continue
            value, shape = cell
            if value is None or not math.isfinite(value):
                value, shape = -math.inf, "–"
            self._keys.append((value, ""))
            self.setText(column, shape.format(value).replace("-", "−"))
            self.setTextAlignment(column, RIGHT)

    def embolden(self, columns: Iterable[int]) -> None:
        for column in columns:
            font = self.font(column)
            font.setBold(True)
            self.setFont(column, font)

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        assert isinstance(other, SortableRow)
        tree = self.treeWidget()
        column = tree.header().sortIndicatorSection() if tree else -1
        return 0 <= column < len(self._keys) and self._keys[column] < other._keys[column]


class SortableTable(QTreeWidget):
    """`headings` gives each column's title with its help. One column takes the spare width."""

    def __init__(self, name: str, headings: Mapping[str, str], wide: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.set_headings(list(headings.items()))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setProperty("role", "figures")
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)
        header.setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        # It would widen every column, so the title gets an arrow.
        header.setSortIndicatorShown(False)
        header.sortIndicatorChanged.connect(self._mark_sorted)

    def set_headings(self, headings: Sequence[tuple[str, str]]) -> None:
        self._titles = [title for title, _ in headings]
        self.setColumnCount(len(headings))
        self.setHeaderLabels(self._titles)
        for column, (_, help) in enumerate(headings):
            self.headerItem().setToolTip(column, tooltip(help or "Click to sort by it."))

    def _mark_sorted(self, column: int, order: Qt.SortOrder) -> None:
        arrow = " ↓" if order == Qt.SortOrder.DescendingOrder else " ↑"
        self.setHeaderLabels([text + arrow * (i == column) for i, text in enumerate(self._titles)])

    def fill(self, rows: Iterable[Sequence[TableCell]]) -> list[SortableRow]:
        self.clear()
        items = [SortableRow(index, cells) for index, cells in enumerate(rows)]
        for item in items:  # added together, they would come out reversed
            self.addTopLevelItem(item)
        for column in range(self.columnCount() if items else 0):
            alignment = Qt.AlignmentFlag(items[0].textAlignment(column))
            self.headerItem().setTextAlignment(column, alignment | Qt.AlignmentFlag.AlignVCenter)
        return items

    def fit_height(self) -> None:
        """Take no more height than the rows need."""
        rows = self.topLevelItemCount() * max(self.sizeHintForRow(0), 0)
        self.setMaximumHeight(self.header().sizeHint().height() + rows + 2 * self.frameWidth() + 4)

    def rows(self) -> list[SortableRow]:
        """In the order shown."""
        items = map(self.topLevelItem, range(self.topLevelItemCount()))
        return [item for item in items if isinstance(item, SortableRow)]
