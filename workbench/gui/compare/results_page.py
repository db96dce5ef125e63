"""Results merged over listeners and files: screening, the box plot, summaries and paired tests."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QSplitter

from workbench.core.steps import Steps, portion
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task
from workbench.gui.charts.export import save_figures
from workbench.gui.charts.view import ChartView
from workbench.gui.compare.charts import KEY, ratings_plot
from workbench.gui.compare.tables import Row, Table, natural_order
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import (
    Choice,
    Scrolling,
    button,
    choose_save_path,
    column,
    holding,
    label,
    row,
    tip,
)
from workbench.listening.formats import CONTROLS, RESULTS_SUFFIX, SIGNIFICANT
from workbench.listening.merging import MergedRatings, merge
from workbench.listening.ratings import write_csv

if TYPE_CHECKING:
    from workbench.listening.statistics import Report

_PRINT_DENSITY = 3
_UNTICKED = Qt.CheckState.Unchecked
_LISTENERS = {
    "Listener": "Untick a listener to exclude them by hand.",
    "Items": "How many they have rated.",
    "Counts": "Whether their ratings are in the figures.",
}
_CONDITIONS = {
    "Condition": "",
    "n": "How many ratings count.",
    "Median": "",
    "Mean": "",
    "95% interval": "Of the mean, by Student's t over all ratings.",
}
_PAIRS = {
    "Better": "",
    "Than": "",
    "By": "The mean of the listeners' differences.",
    "p, t-test": "Paired by listener, two-sided, with Holm's correction.",
    "p, Wilcoxon": "Signed ranks, paired by listener, two-sided, with Holm's correction.",
}


class ResultsPage(QSplitter):
    def __init__(self, app: AppState) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._app, self._paths = app, list[Path]()
        self._left_out: list[str] = []  # the files that could not be read, with the reason
        self.merged: MergedRatings | None = None
        self.report: Report | None = None
        self._task: Task | None = None
        self.listeners = Table("Listeners", _LISTENERS)
        self.listeners.itemChanged.connect(self._tick_listener)
        self._listed: list[str] = []  # the ids of its rows
        self._by_hand = frozenset[str]()  # those that are unticked
        self.screening = QCheckBox("Screen listeners")
        self.screening.setChecked(True)
        self.screening.setToolTip(
            tip(
                "Leave out those who rate the hidden reference under 90, or the 7 kHz anchor "
                "over 90, on more than 15% of items. An item whose anchor over 25% of listeners "
                "rate that high does not count (ITU-R BS.1534-3)."
            )
        )
        self.screening.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.screening.clicked.connect(self._analyse)
        self.headline, self.notes = label("", wrap=True), label("", "dim", wrap=True)
        self.reasons = label("", "warning", wrap=True)
        self.item = Choice({None: "All items"}, "Show the ratings of one item alone.")
        self.item.shrinkable(14)
        self.item.chosen.connect(self._analyse)
        self.plot = ChartView("Box plot")
        self.conditions, self.pairs = Table("Conditions", _CONDITIONS), Table("Pairs", _PAIRS)
        self.pairs.header().setSectionResizeMode(1, self.pairs.header().ResizeMode.Stretch)
        self.export = button(
            "Export CSV",
            "Write every rating in webMUSHRA's columns.",
            self._export,
            "export-variant",
        )
        self.picture = button(
            "Save the plot", "Write the box plot as a picture.", self._save_plot, "image-outline"
        )
        self.clear = button(
            "Clear", "Forget these results. The files stay.", self._clear, role="flat"
        )
        remarks = Scrolling(column(self.reasons, self.notes, None))
        remarks.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        side = column(
            row(label("Listeners", "heading"), None, self.clear), self.headline, self.listeners,
            self.screening, remarks, margin=10,
        )  # fmt: skip
        side.setStretch(2, 3)
        side.setStretch(4, 2)
        upper = column(
            row(label("Ratings", "heading"), label(KEY, "dim"), None, self.item, spacing=10),
            self.plot,
        )
        about_pairs = label(f"Holm-corrected; bold is under {SIGNIFICANT:g}", "dim")
        lower = row(
            column(label("Conditions", "heading"), self.conditions, spacing=0),
            column(
                row(label("Paired tests", "heading"), about_pairs, None, spacing=10),
                self.pairs,
                spacing=0,
            ),
            spacing=16,
        )
        lower.setStretch(0, 4)
        lower.setStretch(1, 5)
        self._figures = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10
        )
        self._figures.addWidget(holding(upper))
        self._figures.addWidget(holding(lower))
        self._figures.setSizes([5800, 4200])
        upper.setStretch(1, 1)
        self._empty = label("", "dim")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(holding(side, "panel"))
        self.addWidget(holding(column(self._figures, self._empty, margin=10), "stage"))
        self.setStretchFactor(1, 1)
        self.setSizes([320, 600])
        self._refresh()

    def choose_files(self) -> None:
        kinds = f"Results (*{RESULTS_SUFFIX} *.csv);;All files (*)"
        folder = str(self._app.settings.folder())
        self.add(
            [Path(n) for n in QFileDialog.getOpenFileNames(self, "Add results", folder, kinds)[0]]
        )

    def add(self, paths: Sequence[Path], afresh: bool = False) -> None:
        if paths:
            self._paths = [*([] if afresh else self._paths), *paths]
            self._by_hand = frozenset() if afresh else self._by_hand
            self.item.set_value(None)
            self._analyse()

    def _clear(self) -> None:
        if self._task:
            self._task.cancel()
        self._paths, self._left_out, self.merged, self.report = [], [], None, None
        self._by_hand = frozenset()
        self._refresh()

    def _analyse(self) -> None:
        if self._task:
            self._task.cancel()
        if self._paths:
            screen, item = self.screening.isChecked(), self.item.value()
            steps = _analysed(self._paths, screen, item, self._by_hand)
            self._task = self._app.tasks.start("Analysing the ratings", steps, self._land)

    def _land(self, product: "tuple[MergedRatings, Report]") -> None:
        merged, report = product
        if fresh := [text for text in merged.left_out if text not in self._left_out]:
            more = f" And {len(fresh) - 1} more." * (len(fresh) > 1)
            self._app.notify(fresh[0] + more, "error")
        self._left_out = merged.left_out
        self.merged, self.report = (merged, report) if merged.ratings else (None, None)
        items = sorted({rating.item for rating in merged.ratings}, key=natural_order)
        self.item.offer({None: "All items", **{item: item for item in items}})
        self._refresh()
        self.notes.setText("\n\n".join(merged.notes))

    def _refresh(self) -> None:
        report = self.report
        has_figures = report is not None and len(report.excluded) < len(report.listeners)
        for widget in (self.export, self.screening):
            widget.setEnabled(report is not None)
        self.picture.setEnabled(has_figures)
        self.clear.setEnabled(bool(self._paths))
        self._figures.setVisible(has_figures)
        self._empty.setVisible(not has_figures)
        if report is None:
            advice = "Drop results files, their folder or webMUSHRA's CSV here."
        elif self._by_hand.issuperset(report.excluded):
            advice = "Every listener is excluded by hand. Tick some to see their ratings."
        else:
            advice = (
                "Every listener is screened out. Untick “Screen listeners” to see their ratings."
            )
        self._empty.setText(advice)
        self.headline.setText(report.headline if report else "No ratings yet.")
        self.reasons.setText("\n\n".join([*self._left_out, *(report.remarks if report else ())]))
        self.reasons.setVisible(bool(self.reasons.text()))
        if report is None:
            self.notes.clear()
            self.listeners.clear()
            self.listeners.fit_height()
            return
        self._fill_listeners(report)
        self._fill_pairs(report)
        self.plot.show_figures(ratings_plot(report.conditions))
        self.conditions.fill(
            [
                (
                    name,
                    (s.n, "{}"),
                    (s.median, "{:.1f}"),
                    (s.mean, "{:.1f}"),
                    (s.ci_low, s.interval_text),
                )
                for name, s in report.conditions.items()
            ]
        )

    def _fill_listeners(self, report: "Report") -> None:
        table, out = self.listeners, set(report.excluded)
        current, scrolled = table.currentIndex().row(), table.verticalScrollBar().value()
        people = sorted(report.listeners, key=lambda p: natural_order(p.name or p.id))
        self._listed, names = [p.id for p in people], Counter(p.name for p in people)
        with QSignalBlocker(table):
            rows = table.fill(
                [
                    (
                        p.name if p.name and names[p.name] == 1 else p.title,
                        (p.items, "{}"),
                        "no" if p.id in out else "yes",
                    )
                    for p in people
                ]
            )
            for line, key in zip(rows, self._listed, strict=True):
                line.setCheckState(0, _UNTICKED if key in self._by_hand else Qt.CheckState.Checked)
                for index in range(len(_LISTENERS) if key in out else 0):
                    line.setForeground(index, theme.colour("warning"))
        table.fit_height()
        table.setCurrentIndex(table.model().index(current, 0))
        table.doItemsLayout()  # the scroll bar has no range before that
        table.verticalScrollBar().setValue(scrolled)

    def _tick_listener(self, line: Row) -> None:
        key = self._listed[line.index]
        self._by_hand = self._by_hand - {key} | (
            {key} if line.checkState(0) == _UNTICKED else set()
        )
        self._analyse()

    def _fill_pairs(self, report: "Report") -> None:
        """Those of two methods come first, since they are what the test is for."""
        pairs = sorted(report.pairs, key=lambda p: (p.a in CONTROLS) + (p.b in CONTROLS))
        tests = [(p, (p.p_t_holm, p.p_wilcoxon_holm)) for p in pairs]
        rows = self.pairs.fill(
            [
                (
                    p.a,
                    p.b,
                    (p.difference, "{:.1f}"),
                    *((x, "{:.4f}" if x >= 1e-4 else "< 0.0001") for x in ps),
                )
                for p, ps in tests
            ]
        )
        bold = self.font()
        bold.setBold(True)
        for line, (_, p_values) in zip(rows, tests, strict=True):
            for index, p_value in enumerate(p_values, 3):
                if p_value < SIGNIFICANT:
                    line.setFont(index, bold)

    def _export(self) -> None:
        merged, folder = self.merged, self._app.settings.folder()
        assert merged
        if path := choose_save_path(self, "Export ratings", folder / "ratings.csv", "CSV (*.csv)"):
            merged.refuse_overwrite(path)
            write_csv(path, merged.ratings)
            self._app.notify(f"Saved {path.name}, with excluded listeners too.", "done")

    def _save_plot(self) -> None:
        suggestion = self._app.settings.folder() / "ratings.png"
        if path := choose_save_path(self, "Save the plot", suggestion, "Pictures (*.png)"):
            assert self.report
            title = f"Ratings of {self.item.value() or 'all items'}. {self.report.headline}"
            figure = ratings_plot(self.report.conditions, title)
            size = self.plot.size() + QSize(0, 5 * self.fontMetrics().height())  # title and key
            save_figures(figure, path, size, self.font(), _PRINT_DENSITY, paper="plot")
            self._app.notify(f"Saved {path.name}.", "done")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.report:
            self._refresh()
        super().changeEvent(event)


def _analysed(
    paths: Sequence[Path], screen: bool, item: str | None, by_hand: Collection[str]
) -> "Steps[tuple[MergedRatings, Report]]":
    from workbench.listening.statistics import analyse  # slow to load, so on the worker

    merged = yield from portion(merge(paths), 0, 0.3)
    return merged, (yield from portion(analyse(merged.ratings, screen, item, by_hand), 0.3, 1))
