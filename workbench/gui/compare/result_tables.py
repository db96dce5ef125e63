"""The results page's tables of ABX scores, and of the answers to the organiser's questions."""

from collections.abc import Iterable, Sequence

from PySide6.QtWidgets import QWidget

from workbench.gui.compare.tables import SortableTable, TableCell
from workbench.gui.widgets.layout import clear_layout, column, container, grow
from workbench.gui.widgets.text import label
from workbench.listening.abx_scores import pooled
from workbench.listening.merging import MergedRatings
from workbench.listening.screening import listener_title

_SCORE = {"Correct": "", "Trials": "", "p": "Exact one-sided binomial, uncorrected."}
_WIDEST_ANSWER = 320


def p_cell(p: float) -> TableCell:
    return p, "{:.4f}" if p >= 1e-4 else "< 0.0001"


class ResultTables(QWidget):
    """It is hidden while it has nothing to show."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: dict[str, SortableTable] = {}  # by title
        self._column = column(spacing=12)
        self.setLayout(self._column)

    def show_results(self, merged: MergedRatings | None) -> None:
        clear_layout(self._column)
        self.tables = {}
        if merged and merged.abx:
            self._add(
                "ABX by item",
                {"Item": "", "Conditions": "", "Listeners": "", **_SCORE},
                (
                    (
                        s.item,
                        " / ".join(s.pair),
                        (s.listeners, "{}"),
                        *_score(s.correct, s.trials, s.p),
                    )
                    for s in pooled(merged.abx)
                ),
            )
            self._add(
                "ABX by listener",
                {"Listener": "", "Item": "", **_SCORE},
                (
                    (listener_title(s), s.item, *_score(s.correct, s.trials, s.p))
                    for s in merged.abx
                ),
            )
        if merged and merged.answers:
            questions, rows = merged.answer_table()
            # The space keeps this heading apart from a question with the same text.
            table = self._add("Answers", {"Listener ": "", **{q: q for q in questions}}, rows)
            header = table.header()
            header.setSectionResizeMode(header.ResizeMode.ResizeToContents)
            header.setMaximumSectionSize(_WIDEST_ANSWER)
        self.setVisible(bool(self.tables))

    def _add(
        self, title: str, headings: dict[str, str], rows: Iterable[Sequence[TableCell]]
    ) -> SortableTable:
        table = self.tables[title] = SortableTable(title, headings)
        table.fill(rows)
        self._column.addWidget(container(column(label(title, "heading"), grow(table), spacing=0)))
        return table


def _score(correct: int, trials: int, p: float) -> tuple[TableCell, ...]:
    return (correct, "{}"), (trials, "{}"), p_cell(p)
