"""The line-up's page and toolbar, and the ways to fill it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QFrame, QMenu, QSplitter, QStackedWidget, QWidget

from workbench.core.steps import Steps
from workbench.document.run import Run, Stem
from workbench.gui.app.context import WindowContext
from workbench.gui.compare.bench import Bench
from workbench.gui.compare.blind import centred
from workbench.gui.compare.deck import DIGITS, DeckControls, bind
from workbench.gui.compare.lineup_panel import LineupPanel
from workbench.gui.compare.scores_panel import ScoresPanel
from workbench.gui.compare.sweep_dialog import SweepDialog
from workbench.gui.compare.sweep_queue import SweepQueue
from workbench.gui.compare.wall import Wall
from workbench.gui.widgets.controls import (
    action_button,
    button,
    column,
    holding,
    label,
    menu_text,
    row,
)
from workbench.gui.widgets.dialog import AUDIO_FILTER
from workbench.listening import entries as picking
from workbench.listening.entries import Entry
from workbench.listening.lineup import MOST_ENTRIES
from workbench.listening.sweep import Trial


class LineupPage(QSplitter):
    def __init__(self, context: WindowContext, bench: Bench, abx: Callable[[], object]) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._context, self._app, self._bench = context, context.app, bench
        self.panel, self.queue = LineupPanel(bench, context.app), SweepQueue(bench, context.app)
        self.wall, self.scores = Wall(bench, context.app.tasks), ScoresPanel(bench)
        figures = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        figures.addWidget(self.wall)
        figures.addWidget(self.scores)
        figures.setSizes([6900, 3100])
        self._stage = QStackedWidget()
        self._stage.addWidget(self._invitation())
        self._stage.addWidget(figures)
        self._side = holding(column(self.panel, self.queue, spacing=12, margin=10), "panel")
        self.addWidget(self._side)
        self.addWidget(holding(row(self._stage, margin=8), "stage"))
        self.setStretchFactor(1, 1)
        self.setSizes([304, 600])
        self.difference = button(
            "Difference", "See and hear each one less the reference (D)", self._flip, "delta"
        )
        self.difference.setCheckable(True)
        self.abx = button(
            "ABX", "A blind test of the last two that you heard (X)", abx, "ear-hearing"
        )
        self.bar = self._toolbar()
        bind(self, {digit: partial(bench.hear, index) for index, digit in enumerate(DIGITS)})
        steps = {"Up": -1, "Left": -1, "Down": 1, "Right": 1}
        bind(self, {key: partial(self._step, step) for key, step in steps.items()})
        bind(self, {**bench.deck.keys(), "D": self._flip, "Esc": self._escape})
        removing = dict.fromkeys(("Del", "Backspace"), self._remove)
        bind(self, {"X": abx, "F2": self._rename, **removing}, repeat=False)
        for signal in (bench.changed, bench.deck.changed, context.app.tasks.polled):
            signal.connect(self._refresh)
        self._refresh()

    def _toolbar(self) -> QWidget:
        commands = self._context.commands
        self.add = button("Add", "Add runs, sources or files to the line-up.", icon="plus")
        self.add.setMenu(menu := QMenu(self.add))
        menu.aboutToShow.connect(partial(self._fill_menu, menu))
        tests = button("Listening test", "Build or take a MUSHRA-style test.", icon="tune-vertical")
        tests.setMenu(menu := QMenu(tests))
        names = "Build a test from the line-up", "Build a test from folders", "Take a test"
        menu.addActions([commands[name] for name in names])
        layout = row(self.add, action_button(commands["Sweep"]), spacing=4, margin=6)
        layout.addSpacing(14)
        layout.addLayout(row(DeckControls(self._bench.deck), self.difference, None), 1)
        layout.addLayout(row(self.abx, tests, action_button(commands["Results"]), spacing=4))
        layout.addSpacing(14)
        return holding(layout)

    def _invitation(self) -> QWidget:
        commands, drop = self._context.commands, QFrame()
        drop.setObjectName("drop")
        files = button(
            "Add files…", "Stems from other tools, say.", self.choose_files, role="primary"
        )
        ours = [action_button(commands[name]) for name in ("Compare all runs", "Sweep")]
        hint = label("Drop audio files here. The first, or one named reference, is the reference.")
        drop.setLayout(
            column(row(None, hint, None), row(None, files, *ours, None), spacing=14, margin=28)
        )
        names = "Build a test from folders", "Take a test", "Results"
        about = "Line up runs, sources and files at equal timing and loudness, and switch in place."
        tests = row(*(action_button(commands[name]) for name in names), None)
        page = column(
            column(label("Compare by ear", "title"), label(about, "dim"), spacing=0), drop,
            column(label("Blind listening tests", "heading"), tests),
            spacing=20,
        )  # fmt: skip
        return centred(page, 680)

    def choose_files(self, as_truths: bool = False) -> None:
        title = "Add true sources for scoring" if as_truths else "Add files"
        folder = str(self._app.settings.folder())
        names, _ = QFileDialog.getOpenFileNames(self, title, folder, AUDIO_FILTER)
        self._bench.add_files([Path(name) for name in names], as_truths)

    def compare_runs(self) -> None:
        """Every run on the input on show, each with the source that is most like the chosen."""
        app, runs = self._app, self._context.app.work.runs
        siblings = [run for run in runs if run.input is app.input]
        run = app.run or siblings[-1]
        others = [each for each in siblings if each is not run][-(MOST_ENTRIES - 2) :]
        titled = [(r, self._context.history.title(r)) for r in siblings if r is run or r in others]
        stem, span = Stem(run, (app.source or run.tracks[0]).id), self._span(run)
        app.tasks.start(
            "Lining up", picking.rivals(stem, titled), lambda found: self._bench.begin(found, span)
        )

    def add_shown(self, source_only: bool = False) -> None:
        """What is on show in Separate."""
        app, bench, run = self._app, self._bench, self._app.run
        if run is None or app.source is None:
            assert app.input
            bench.add([picking.input_entry(app.input)], app.selection)
            return
        title, source_id, span = self._context.history.title(run), app.source.id, self._span(run)
        if source_only or picking.is_remixed(run):
            entry = (
                picking.source_entry(run, source_id, title)
                if source_only
                else picking.mix_entry(run, title)
            )
            bench.add([entry], span)
        else:
            steps = _newcomers(bench.entries, run, source_id, title)
            app.tasks.start("Lining up", steps, lambda found: bench.add(found, span))

    def open_sweep(self) -> None:
        def start(trials: Sequence[Trial], fresh: bool) -> None:
            if fresh:
                self._bench.arrange([])
            self.queue.add(trials)
            self._refresh()

        dialog = SweepDialog(self.window(), self._context.method_panel.request(), start)
        related = any(entry.recording is self._app.recording for entry in self._bench.entries)
        dialog.fresh.setChecked(not related)
        dialog.fresh.setVisible(bool(self._bench.entries))
        dialog.open()

    def _span(self, run: Run) -> tuple[float, float]:
        return self._app.selection or (run.start_seconds, run.span[1] / run.input.rate)

    def _fill_menu(self, menu: QMenu) -> None:
        def offer(where: QMenu, text: str, entry: Entry) -> None:
            where.addAction(menu_text(text), lambda: self._bench.add([entry]))

        menu.clear()
        menu.addAction("Files…", self.choose_files)
        menu.addAction(
            "True sources for scoring…", lambda: self.choose_files(as_truths=True)
        ).setEnabled(bool(self._bench.entries))
        menu.addAction(self._context.commands["Compare all runs"])
        for recording in self._app.work.recordings:
            menu.addSeparator()
            offer(menu, recording.name, picking.input_entry(recording))
            for truth in picking.truths_of(recording):
                offer(menu, f"{truth.name} (true source)", truth)
            for run in (run for run in self._app.work.runs if run.recording is recording):
                title = self._context.history.title(run)
                sources = menu.addMenu(menu_text(title))
                for track in run.tracks:
                    offer(sources, track.name, picking.source_entry(run, track.id, title))
                offer(sources, "The mix", picking.mix_entry(run, title))

    def _flip(self) -> None:
        self._bench.show_difference(self.difference.isEnabled() and not self._bench.difference)

    def _step(self, step: int) -> None:
        if count := len(self._bench.signals):
            self._bench.hear((self._bench.deck.track + step) % count)

    def _remove(self) -> None:
        if lineup := self._bench.lineup:
            self._bench.swap(lineup.stimuli[self._bench.deck.track].entry, None)

    def _rename(self) -> None:
        if self.panel.cards:
            self.panel.cards[self._bench.deck.track].name.begin()

    def _escape(self) -> None:
        context = self._context
        if self.queue.task:
            self.queue.stop()
        elif context.status.job():
            context.status.cancel_job()
        elif context.notices.texts:
            context.notices.clear()
        else:
            self._bench.deck.timeline.select(None)

    def _refresh(self) -> None:
        bench, pair = self._bench, self._bench.pair
        self._stage.setCurrentIndex(bench.lineup is not None)
        self._side.setVisible(bool(bench.lineup or self.queue.task))
        self.difference.setChecked(bench.difference)
        for needs_two in (self.difference, self.abx):
            needs_two.setEnabled(pair is not None)
        self.abx.setText(f"ABX {pair[0] + 1} and {pair[1] + 1}" if pair else "ABX")


def _newcomers(
    present: Sequence[Entry], run: Run, source_id: int, title: str
) -> Steps[list[Entry]]:
    yield 0
    return picking.newcomers(present, run, source_id, title)
