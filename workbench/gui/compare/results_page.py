"""Results merged over listeners and files: screening, the box plot, summaries and paired tests."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QSplitter

from workbench.core.steps import Steps, portion
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.state import AppState, required
from workbench.gui.charts.export import save_figures
from workbench.gui.charts.view import ChartView
from workbench.gui.compare.charts import KEY, ratings_plot
from workbench.gui.compare.result_tables import ResultTables, p_cell
from workbench.gui.compare.tables import SortableRow, SortableTable, natural_order
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.files import choose_files
from workbench.gui.widgets.inputs import Choice, checkbox
from workbench.gui.widgets.layout import (
    ScrollArea,
    column,
    container,
    grow,
    row,
    set_visible,
    splitter,
)
from workbench.gui.widgets.text import counted, label, show_text
from workbench.listening.briefing import ATTRIBUTES, BANDS, QUALITY
from workbench.listening.formats import CONTROLS, RESULTS_SUFFIX, SIGNIFICANT
from workbench.listening.merging import MergedRatings, merge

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
        self._task = LatestTask(app.tasks, "Analysing the ratings")
        self.listeners = SortableTable("Listeners", _LISTENERS)
        self.listeners.itemChanged.connect(self._tick_listener)
        self._listed: list[str] = []  # the ids of its rows
        self._by_hand = frozenset[str]()  # the ids of the listeners whom the user has unticked
        help = (
            "Leave out those who rate the hidden reference under 90, or the 7 kHz anchor over 90, "
            "on more than 15% of items. An item whose anchor over 25% of listeners rate that high "
            "does not count (ITU-R BS.1534-3)."
        )
        self.screening = checkbox("Screen listeners", help, checked=True)
        self.screening.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.screening.clicked.connect(self._analyse)
        self.headline, self.notes = label("", wrap=True), label("", "dim", wrap=True)
        self.reasons = label("", "warning", wrap=True)
        help = "Show the ratings of one item alone."
        self.item = Choice({None: "All items"}, help, min_characters=14)
        self.item.chosen.connect(self._analyse)
        self.plot = ChartView("Box plot")
        self.conditions, self.pairs = (
            SortableTable("Conditions", _CONDITIONS),
            SortableTable("Pairs", _PAIRS),
        )
        self.pairs.header().setSectionResizeMode(1, self.pairs.header().ResizeMode.Stretch)
        help = "Write every rating in webMUSHRA's columns."
        self.export = button("Export CSV", help, self._export, "export-variant")
        help = "Write the box plot as a picture."
        self.picture = button("Save the plot", help, self._save_plot, "image-outline")
        help = "Forget these results. The files stay."
        self.clear = button("Clear", help, self._clear, role="flat")
        remarks = ScrollArea(column(self.reasons, self.notes, None))
        remarks.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        top = row(label("Listeners", "heading"), None, self.clear), self.headline
        side = column(*top, grow(self.listeners, 3), self.screening, grow(remarks, 2), margin=10)
        upper = column(
            row(label("Ratings", "heading"), label(KEY, "dim"), None, self.item, spacing=10),
            self.plot,
        )
        about_pairs = label(f"Holm-corrected; bold is under {SIGNIFICANT:g}", "dim")
        conditions = column(label("Conditions", "heading"), self.conditions, spacing=0)
        heading = row(label("Paired tests", "heading"), about_pairs, None, spacing=10)
        pairs = column(heading, self.pairs, spacing=0)
        lower = container(row(grow(conditions, 4), grow(pairs, 5), spacing=16))
        self._figures = splitter({container(upper): 5800, lower: 4200}, handle=10, vertical=True)
        upper.setStretch(1, 1)
        self._empty = label("", "dim")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(container(side, "panel"))
        self.more = ResultTables()
        stage = column(grow(self._figures, 7), grow(self.more, 2), grow(self._empty), margin=10)
        self.addWidget(container(stage, "stage"))
        self.setStretchFactor(1, 1)
        self.setSizes([320, 600])
        self._refresh()

    def choose_files(self) -> None:
        kinds = f"Results (*{RESULTS_SUFFIX} *.csv);;All files (*)"
        self.add(choose_files(self, "Add results", self._app.settings.folder, kinds))

    def add(self, paths: Sequence[Path], afresh: bool = False) -> None:
        if paths:
            self._paths = [*([] if afresh else self._paths), *paths]
            self._by_hand = frozenset() if afresh else self._by_hand
            self.item.set_value(None)
            self._analyse()

    def _clear(self) -> None:
        self._task.cancel()
        self._paths, self._left_out, self.merged, self.report = [], [], None, None
        self._by_hand = frozenset()
        self._refresh()

    def _analyse(self) -> None:
        if self._paths:
            screen, item = self.screening.isChecked(), self.item.value()
            self._task.start(_analysed(self._paths, screen, item, self._by_hand), self._on_done)

    def _on_done(self, product: "tuple[MergedRatings, Report]") -> None:
        merged, report = product
        if fresh := [text for text in merged.left_out if text not in self._left_out]:
            more = f" And {len(fresh) - 1} more." * (len(fresh) > 1)
            self._app.notify(fresh[0] + more, "error")
        self._left_out = merged.left_out
        self.merged = merged if merged.results else None
        self.report = report if merged.ratings else None
        items = sorted({rating.item for rating in merged.ratings}, key=natural_order)
        self.item.offer({None: "All items", **{item: item for item in items}})
        self._refresh()
        self.notes.setText("\n\n".join(merged.notes))

    def _refresh(self) -> None:
        report = self.report
        has_figures = report is not None and len(report.excluded) < len(report.listeners)
        abx = self.merged.abx if self.merged else ()
        self.more.show_results(self.merged)
        self.export.setEnabled(bool(self.merged))
        set_visible(report or not abx, self.listeners, self.screening)
        self.screening.setEnabled(bool(report))
        self.picture.setEnabled(has_figures)
        self.clear.setEnabled(bool(self._paths))
        self._figures.setVisible(has_figures)
        self._empty.setVisible(not (has_figures or abx))
        if report is None:
            advice = "Drop results files, their folder or webMUSHRA's CSV here."
        elif self._by_hand.issuperset(report.excluded):
            advice = "Every listener is excluded by hand. Tick some to see their ratings."
        else:
            advice = (
                "Every listener is screened out. Untick “Screen listeners” to see their ratings."
            )
        self._empty.setText(advice)
        takers = counted(len({score.listener for score in abx}), "listener")
        without_ratings = f"ABX by {takers}." if abx else "No ratings yet."
        self.headline.setText(self._headline(report) if report else without_ratings)
        show_text(self.reasons, "\n\n".join([*self._left_out, *(report.remarks if report else ())]))
        if report is None:
            self.notes.clear()
            self.listeners.clear()
            self.listeners.fit_height()
            return
        self._fill_listeners(report)
        self._fill_pairs(report)
        self.plot.show_figures(ratings_plot(report.conditions, "", self._bands()))
        self.conditions.fill(
            (
                name,
                (s.n, "{}"),
                (s.median, "{:.1f}"),
                (s.mean, "{:.1f}"),
                (s.ci_low, s.interval_text),
            )
            for name, s in report.conditions.items()
        )

    def _headline(self, report: "Report") -> str:
        rated = required(self.merged).attributes
        return report.headline + f" Rated: {'; '.join(rated)}" * (rated != [QUALITY])

    def _bands(self) -> Sequence[str]:
        """No labels if listeners may have seen the organiser's own."""
        return BANDS if ATTRIBUTES.keys() >= set(required(self.merged).attributes) else ()

    def _fill_listeners(self, report: "Report") -> None:
        table, out = self.listeners, set(report.excluded)
        current, scrolled = table.currentIndex().row(), table.verticalScrollBar().value()
        people = sorted(report.listeners, key=lambda p: natural_order(p.name or p.id))
        self._listed, names = [p.id for p in people], Counter(p.name for p in people)
        titles = {p.id: p.name if p.name and names[p.name] == 1 else p.title for p in people}
        with QSignalBlocker(table):
            rows = table.fill(
                (titles[p.id], (p.items, "{}"), "no" if p.id in out else "yes") for p in people
            )
            for line, key in zip(rows, self._listed, strict=True):
                line.setCheckState(0, _UNTICKED if key in self._by_hand else Qt.CheckState.Checked)
                for index in range(len(_LISTENERS) if key in out else 0):
                    line.setForeground(index, theme.colour("warning"))
        table.fit_height()
        table.setCurrentIndex(table.model().index(current, 0))
        table.doItemsLayout()  # the scroll bar has no range before that
        table.verticalScrollBar().setValue(scrolled)

    def _tick_listener(self, line: SortableRow) -> None:
        key, unticked = self._listed[line.index], line.checkState(0) == _UNTICKED
        self._by_hand = self._by_hand | {key} if unticked else self._by_hand - {key}
        self._analyse()

    def _fill_pairs(self, report: "Report") -> None:
        """Pairs of two methods come before those with an anchor or the reference."""
        pairs = sorted(report.pairs, key=lambda p: (p.a in CONTROLS) + (p.b in CONTROLS))
        tests = [(p, (p.p_t_holm, p.p_wilcoxon_holm)) for p in pairs]
        rows = self.pairs.fill(
            (p.a, p.b, (p.difference, "{:.1f}"), *map(p_cell, p_values)) for p, p_values in tests
        )
        bold = self.font()
        bold.setBold(True)
        for line, (_, p_values) in zip(rows, tests, strict=True):
            for index, p_value in enumerate(p_values, 3):
                if p_value < SIGNIFICANT:
                    line.setFont(index, bold)

    def _export(self) -> None:
        def write(path: Path) -> str:
            required(self.merged).export(path)
            return f"Saved {path.name}, with excluded listeners too."

        save_file(self._app, self, "Export ratings", "ratings.csv", "CSV", write)

    def _save_plot(self) -> None:
        def write(path: Path) -> None:
            report = required(self.report)
            title = f"Ratings of {self.item.value() or 'all items'}. {self._headline(report)}"
            size = self.plot.size() + QSize(0, 5 * self.fontMetrics().height())  # title and key
            figure = ratings_plot(report.conditions, title, self._bands())
            save_figures(figure, path, size, self.font(), _PRINT_DENSITY, paper="plot")

        save_file(self._app, self, "Save the plot", "ratings.png", "Pictures", write)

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
