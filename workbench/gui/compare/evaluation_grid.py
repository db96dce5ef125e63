"""An evaluation's scores: a line for each item and source, a column for each method."""

import re
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from workbench.evaluation.results import NOT_RUN, Results, ScoreRow
from workbench.evaluation.tables import number_text
from workbench.gui.compare import tables
from workbench.gui.compare.charts import shortened
from workbench.gui.compare.tables import SortableTable, TableCell
from workbench.gui.widgets import theme
from workbench.gui.widgets.text import tooltip
from workbench.listening.formats import REFERENCE

_NAMES = 2  # columns before the methods'
_LONGEST_HEADING = 18  # characters


class EvaluationGrid(SortableTable):
    """`hear` gets the row of a cell that is clicked. A name stands for the true source."""

    def __init__(self, hear: Callable[[ScoreRow], object]) -> None:
        super().__init__("Scores", {"Item": ""})
        self._hear = hear
        self._cells: list[list[ScoreRow | None]] = []  # by line and column
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.itemClicked.connect(self._hear_cell)
        self.itemActivated.connect(self._hear_cell)

    def show_scores(self, results: Results, figure: str, source: str | None) -> None:
        """The current cell and the scrolling stay, as results come in."""
        current, scrolled = self.currentIndex(), self.verticalScrollBar().value()
        line, column = current.row(), current.column()
        known = {(r.item, r.source, r.method): r for r in (*results.references, *results.rows)}
        cases = dict.fromkeys(
            (r.item, r.source) for r in results.rows if source in (None, r.source)
        )
        methods = [REFERENCE] * _NAMES + results.methods
        self._cells = [[known.get((*case, method)) for method in methods] for case in cases]
        help = "Click a name to hear the true source (R)."
        scores = [(_heading(name), name) for name in results.methods]
        self.set_headings([("Item", help), ("Source", help), *scores])
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.header().setMaximumSectionSize(220)
        self.setColumnHidden(1, source is not None)
        lines = self.fill(
            [*case, *(_cell(row, figure) for row in own[_NAMES:])]
            for case, own in zip(cases, self._cells, strict=True)
        )
        for item, own in zip(lines, self._cells, strict=True):
            for index, row in enumerate(own[_NAMES:], _NAMES):
                if row:
                    item.setToolTip(index, tooltip(row.missing or f"Click to hear {row.stems}."))
                if row and row.missing not in ("", NOT_RUN):
                    item.setText(index, "missing")
                    item.setForeground(index, theme.colour("warning"))
        with QSignalBlocker(self):
            self.setCurrentIndex(self.model().index(line, column))
        self.doItemsLayout()  # the scroll bar has no range before that
        self.verticalScrollBar().setValue(scrolled)

    def hear_method(self, number: int) -> None:
        """On the current line. Methods count from 1, and 0 is the true source."""
        line = self.currentItem() or self.topLevelItem(0)
        column = number and number + _NAMES - 1
        if isinstance(line, tables.SortableRow) and column < self.columnCount():
            self.setCurrentItem(line, column)
            self._hear_cell(line, column)

    def _hear_cell(self, line: tables.SortableRow, column: int) -> None:
        own = self._cells[line.index]
        if row := own[column] or own[_NAMES]:  # without a reference, it says why
            self._hear(row)


def _heading(method: str) -> str:
    """Any flags go on a second line."""
    return "\n".join(
        shortened(part, _LONGEST_HEADING) for part in re.split(" (?=-)", method, maxsplit=1)
    )


def _cell(row: ScoreRow | None, figure: str) -> TableCell:
    value = row.figures.get(figure) if row else None
    return value, "" if value is None else number_text(value, figure)
