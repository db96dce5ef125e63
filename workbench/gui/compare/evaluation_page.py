"""The page of an evaluation: its scores to click and hear, the box plot, means and paired tests."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from workbench.evaluation.notes import notes_of
from workbench.evaluation.results import Results
from workbench.evaluation.statistics import Comparison, compare
from workbench.evaluation.tables import figure_title, number_text, p_text, report
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import required
from workbench.gui.charts.view import ChartView
from workbench.gui.compare.charts import KEY
from workbench.gui.compare.evaluation_grid import EvaluationGrid
from workbench.gui.compare.evaluation_model import EvaluationModel
from workbench.gui.compare.evaluation_plot import box_plot, save_box_plot
from workbench.gui.compare.switching_playback import TransportControls
from workbench.gui.compare.tables import SortableTable
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.keyboard import DIGITS, bind
from workbench.gui.widgets.layout import ScrollArea, column, container, grow, row, splitter
from workbench.gui.widgets.text import counted, label, tooltip
from workbench.listening.formats import SIGNIFICANT

_MEANS = {
    "Method": "",
    "Mean": "Over the items that all these methods have.",
    "95% interval": "Of the mean, by Student's t over the items.",
    "Median": "",
}
_PAIRS = {
    "Better": "",
    "Than": "",
    "By": "The mean of the items' differences.",
    "p, t-test": "Paired by item, two-sided, with Holm's correction.",
    "p, Wilcoxon": "Signed ranks, paired by item, two-sided, with Holm's correction.",
}


class EvaluationPage(QWidget):
    """`build_test` gets the output folder, and the sources to leave out."""

    def __init__(
        self,
        context: WindowContext,
        back: Callable[[], object],
        build_test: Callable[[Path, Collection[str]], object],
    ) -> None:
        super().__init__()
        self._app, self._build_test = context.app, build_test
        self.model = model = EvaluationModel(context)
        self._shown: Results | None = None
        self.figure = Choice({"sdr": figure_title("sdr")}, "The figure to show.")
        help = "The source to show, and to make a listening test of."
        self.source = Choice({None: "All sources"}, help, min_characters=10)
        self.grid, self.plot = EvaluationGrid(model.hear), ChartView("Box plot")
        self.plot.setToolTip(tooltip(KEY))
        self.means, self.pairs = (
            SortableTable("Means", _MEANS),
            SortableTable("Paired tests", _PAIRS),
        )
        self.pairs.header().setSectionResizeMode(1, self.pairs.header().ResizeMode.Stretch)
        self.about, self.notes = label("", "dim", clip=True), label("", "warning", wrap=True)
        self._playing = label("", "dim", clip=True)
        self._remarks = ScrollArea(column(self.notes, None))
        self._remarks.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        heading = row(label("Scores", "heading"), None, self.figure, self.source)
        scores = column(heading, grow(self.grid), self._remarks)
        statistics = column(
            row(label("Over the items", "heading"), grow(self.about), spacing=10),
            grow(self.plot, 5),
            self.means,
            grow(self.pairs, 3),
        )
        panes = {container(scores): 5400, container(statistics): 4600}
        self.setLayout(column(splitter(panes, handle=14), margin=10))
        self.bar = self._toolbar(context, back)
        bind(self, {key: partial(self.grid.hear_method, n) for n, key in enumerate(DIGITS, 1)})
        bind(self, {"R": partial(self.grid.hear_method, 0), **model.playback.keys()})
        bind(self, {"T": self.test.click, "Esc": model.stop}, repeat=False)
        for choice in (self.figure, self.source):
            choice.chosen.connect(self._draw)
        model.changed.connect(self._refresh)
        model.playback.changed.connect(self._show_heard)
        self._refresh()

    def _toolbar(self, context: WindowContext, back: Callable[[], object]) -> QWidget:
        help = "Make a blind test of these outputs, for the source on show (T)"
        self.test = button("Listening test", help, self._make_test, "tune-vertical")
        self.stop = button("Stop", "Keep what is done so far (Esc)", self.model.stop, "close")
        menu = QMenu(self)
        menu.addAction("Copy the tables as LaTeX", partial(self._copy, "latex"))
        menu.addAction("Copy the tables as Markdown", partial(self._copy, "markdown"))
        menu.addAction("Save the plot…", self._save_plot)
        menu.addAction("Open the folder with CSV, JSON and stems", self._open_folder)
        help = "The tables, the plot and the files."
        self.export = button("Export", help, icon="export-variant", menu=menu)
        items = (
            button("Line-up", "Back to the line-up.", back, "arrow-left"),
            *(action_button(context.commands["compare.evaluate"]), self.stop, 14),
            *(TransportControls(self.model.playback), 8, grow(self._playing)),
            *(self.export, self.test, 14),
        )
        return container(row(*items, spacing=4, margin=6))

    def _refresh(self) -> None:
        model, results = self.model, self.model.results
        is_ready = bool(results and results.figures)
        self.stop.setVisible(model.is_running)
        self.export.setEnabled(is_ready)
        self.test.setEnabled(is_ready and not model.is_running)
        if results is None or results is self._shown:
            return
        self._shown = results
        figures = {figure: figure_title(figure) for figure in results.figures or ["sdr"]}
        sources = {source: source or "All sources" for source in (None, *results.itemised)}
        for choice, offered in ((self.figure, figures), (self.source, sources)):
            chosen = choice.value()
            choice.offer(offered)
            if chosen in offered:
                choice.set_value(chosen)
        self._draw()

    def _draw(self) -> None:
        if (results := self._shown) is None:
            return
        figure, source = self.figure.value(), self.source.value()
        comparison = compare(results, figure, source)
        self.grid.show_scores(results, figure, source)
        self.plot.show_figures(box_plot(results, figure, source))
        self.about.setText(f"{counted(len(comparison.items), 'item')}, the same for every method")
        self._fill_statistics(comparison, partial(number_text, figure=figure))
        notes = [*notes_of(results), *results.notices]
        self.notes.setText("\n".join(notes))
        self._remarks.setVisible(bool(notes))
        self._remarks.setFixedHeight(min(2 * len(notes), 6) * self.fontMetrics().height() + 4)

    def _fill_statistics(self, comparison: Comparison, text: Callable[[float], str]) -> None:
        def interval(low: float | None, high: float | None) -> str:
            return "" if low is None or high is None else f"{text(low)} to {text(high)}"

        self.means.fill(
            (
                method,
                (each.mean, text(each.mean)),
                (each.ci_low, interval(each.ci_low, each.ci_high)),
                (each.median, text(each.median)),
            )
            for method, each in comparison.summaries().items()
        )
        self.means.fit_height()
        tests = [(each, (each.p_t, each.p_wilcoxon)) for each in comparison.differences()]
        lines = self.pairs.fill(
            (d.better, d.worse, (d.difference, text(d.difference)), *((p, p_text(p)) for p in ps))
            for d, ps in tests
        )
        for line, (_, p_values) in zip(lines, tests, strict=True):
            line.embolden(index for index, p in enumerate(p_values, 3) if p < SIGNIFICANT)

    def _show_heard(self) -> None:
        heard, advice = self.model.heard, "Click a score to hear it."
        self._playing.setText(f"{heard.item}, {heard.source}: {heard.method}" if heard else advice)

    def _make_test(self) -> None:
        source, sources = self.source.value(), required(self._shown).references
        others = {each.source for each in sources if source not in (None, each.source)}
        self.model.playback.stop()
        self._build_test(self.model.out, others)

    def _copy(self, style: str) -> None:
        text = report(required(self._shown), style, [self.figure.value()])
        QGuiApplication.clipboard().setText(text)
        self._app.notify("Copied the tables.", "done")

    def _save_plot(self) -> None:
        def write(path: Path) -> None:
            save_box_plot(required(self._shown), path, self.figure.value(), self.source.value())

        save_file(self._app, self, "Save the plot", f"{self.figure.value()}.svg", "SVG", write)

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.model.out))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._draw()
        super().changeEvent(event)
