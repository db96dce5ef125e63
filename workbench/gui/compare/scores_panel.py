"""The line-up's scores and run times, as a table and a chart of the column it is sorted by."""

import math

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from workbench.gui.charts.view import ChartView
from workbench.gui.compare.charts import scores_chart
from workbench.gui.compare.lineup_model import LineupModel, colour_of
from workbench.gui.compare.tables import SortableRow, SortableTable, TableCell
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column, grow, row
from workbench.gui.widgets.painting import swatch
from workbench.gui.widgets.text import label

_HEADINGS = {
    "Condition": "Click a row to hear it, and a heading to sort by it and chart it.",
    "Against": "The true source that it is scored against.",
    "SDR": "Signal to distortion (BSS Eval v3). In stereo a wrong level counts as distortion, "
    "so each entry is scored at the level that it came with.",
    "SIR": "Signal to interference (BSS Eval v3). It needs two or more true sources.",
    "SAR": "Signal to artefacts (BSS Eval v3).",
    "SI-SDR": "Scale-invariant signal to distortion.",
    "Run time": "Of all its steps' fits.",
}
_FIRST_FIGURE, _SIR, _DEFAULT, _RUN_TIME = 2, 3, 5, 6  # columns


class ScoresPanel(QWidget):
    def __init__(self, model: LineupModel) -> None:
        super().__init__()
        self._model = model
        # For each row, the entry's index and its figures.
        self._figures: list[tuple[int, list[float]]] = []
        self.table, self.chart = SortableTable("Scores", _HEADINGS), ChartView("Chart of scores")
        self._about = label("", "dim", clip=True)
        self.chart.hide()
        both = row(grow(self.table, 2), grow(self.chart), spacing=10)
        heading = row(label("Scores", "heading"), grow(self._about), spacing=10)
        self.setLayout(column(heading, both, spacing=0))
        self.table.itemClicked.connect(self._hear)
        self.table.header().sortIndicatorChanged.connect(
            self._draw, Qt.ConnectionType.QueuedConnection
        )
        model.scored.connect(self._refresh)

    def _hear(self, item: SortableRow) -> None:
        self._model.hear(self._figures[item.index][0])

    def _refresh(self) -> None:
        lineup, scores = self._model.lineup, self._model.scores
        self.setVisible(self._model.is_scorable and scores != {})
        self.setEnabled(scores is not None)  # old scores grey out until the new ones are in
        truths = {score.reference for score in (scores or {}).values()}
        against = f" against {next(iter(truths))}" if len(truths) == 1 else ""
        variant = next((score.variant for score in (scores or {}).values()), "")
        about = f"in dB{against}, over the excerpt; SDR, SIR and SAR by BSS Eval v3 ({variant})"
        self._about.setText("scoring…" if scores is None else about)
        if lineup is None or scores is None:
            return
        self.table.setColumnHidden(1, len(truths) == 1)
        self.table.setColumnHidden(_SIR, all(math.isnan(score.sir) for score in scores.values()))
        self._figures, rows = [], list[list[TableCell]]()
        for index, score in scores.items():
            entry = lineup.stimuli[index].entry
            figures = [score.sdr, score.sir, score.sar, score.si_sdr]
            seconds = entry.version.fit_seconds if entry.version else math.nan
            self._figures.append((index, [*figures, seconds]))
            cells = [(figure, "{:.1f}") for figure in figures]
            rows.append([entry.name, score.reference, *cells, (seconds, "{:.2f} s")])
        for item, index in zip(self.table.fill(rows), scores, strict=True):
            item.setIcon(0, swatch(theme.ink(colour_of(index)), str(index + 1)))
        self._draw()

    def _draw(self) -> None:
        sorted_by = self.table.header().sortIndicatorSection()
        shown = sorted_by if _FIRST_FIGURE <= sorted_by < len(_HEADINGS) else _DEFAULT
        bars = {}
        for item in self.table.rows():
            index, figures = self._figures[item.index]
            if math.isfinite(height := figures[shown - _FIRST_FIGURE]):
                bars[index] = height
        name = list(_HEADINGS)[shown]
        self.chart.show()
        self.chart.show_figures(
            scores_chart(f"{name} ({'s' if shown == _RUN_TIME else 'dB'})", bars)
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._refresh()
