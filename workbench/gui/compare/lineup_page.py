"""The line-up's page and toolbar, and the ways of adding entries to it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QWidget

from workbench.document.run import Run, Stem
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.app.welcome import drop_zone
from workbench.gui.compare.blind import centred
from workbench.gui.compare.lineup_model import LineupModel
from workbench.gui.compare.lineup_panel import LineupPanel
from workbench.gui.compare.scores_panel import ScoresPanel
from workbench.gui.compare.spectrogram_grid import SpectrogramGrid
from workbench.gui.compare.sweep_dialog import SweepDialog
from workbench.gui.compare.sweep_queue import SweepQueue
from workbench.gui.compare.switching_playback import TransportControls
from workbench.gui.widgets.buttons import action_button, button, dynamic_menu
from workbench.gui.widgets.files import choose_files
from workbench.gui.widgets.keyboard import DIGITS, bind
from workbench.gui.widgets.layout import column, container, grow, row, set_enabled, splitter
from workbench.gui.widgets.text import label, menu_text
from workbench.listening import entries as picking
from workbench.listening.entries import Entry
from workbench.listening.lineup import MOST_ENTRIES
from workbench.listening.sweep import Trial


class LineupPage(QSplitter):
    def __init__(
        self, context: WindowContext, model: LineupModel, abx: Callable[[], object]
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._context, self._app, self._model = context, context.app, model
        self.panel, self.queue = LineupPanel(model, context.app), SweepQueue(model, context.app)
        self.spectrograms, self.scores = (
            SpectrogramGrid(model, context.app.tasks),
            ScoresPanel(model),
        )
        figures = splitter({self.spectrograms: 6900, self.scores: 3100}, handle=10, vertical=True)
        self._stage = QStackedWidget()
        self._stage.addWidget(self._invitation())
        self._stage.addWidget(figures)
        self._side = container(column(self.panel, self.queue, spacing=12, margin=10), "panel")
        self.addWidget(self._side)
        self.addWidget(container(row(self._stage, margin=8), "stage"))
        self.setStretchFactor(1, 1)
        self.setSizes([304, 600])
        help = "See and hear each one less the reference (D)"
        self.difference = button("Difference", help, self._flip, "delta", toggles=True)
        help = "A blind test of the last two that you heard (X)"
        self.abx = button("ABX", help, abx, "ear-hearing")
        self.bar = self._toolbar()
        bind(self, {digit: partial(model.hear, index) for index, digit in enumerate(DIGITS)})
        steps = {"Up": -1, "Left": -1, "Down": 1, "Right": 1}
        bind(self, {key: partial(self._step, step) for key, step in steps.items()})
        bind(self, {**model.playback.keys(), "D": self._flip, "Esc": self._escape})
        removing = dict.fromkeys(("Del", "Backspace"), self._remove)
        bind(self, {"X": abx, "F2": self._rename, **removing}, repeat=False)
        for signal in (model.changed, model.playback.changed, context.app.tasks.polled):
            signal.connect(self._refresh)
        self._refresh()

    def _toolbar(self) -> QWidget:
        some, menu = self._context.commands.some, dynamic_menu(self, self._fill_menu)
        add = button("Add", "Add runs, sources or files to the line-up.", icon="plus", menu=menu)
        menu, help = QMenu(self), "Build or take a MUSHRA-style test."
        menu.addActions(some("compare.build", "compare.build_from_folders", "compare.take_test"))
        tests = button("Listening test", help, icon="tune-vertical", menu=menu)
        sweep, results = map(action_button, some("compare.sweep", "compare.results"))
        middle = grow(row(TransportControls(self._model.playback), self.difference, None))
        items = add, sweep, 14, middle, self.abx, tests, results, 14
        return container(row(*items, spacing=4, margin=6))

    def _invitation(self) -> QWidget:
        some, help = self._context.commands.some, "Stems from other tools, say."
        drop = drop_zone(
            "Drop audio files here. The first, or one named reference, is the reference.",
            button("Add files…", help, self.choose_files, role="primary"),
            *map(action_button, some("compare.all_runs", "compare.sweep")),
        )
        about = "Line up runs, sources and files at equal timing and loudness, and switch in place."
        title = column(label("Compare by ear", "title"), label(about, "dim"), spacing=0)
        actions = some("compare.build_from_folders", "compare.take_test", "compare.results")
        tests = label("Blind listening tests", "heading"), row(*map(action_button, actions), None)
        return centred(column(title, drop, column(*tests), spacing=20), 680)

    def choose_files(self, as_truths: bool = False) -> None:
        title = "Add true sources for scoring" if as_truths else "Add files"
        self._model.add_files(choose_files(self, title, self._app.settings.folder), as_truths)

    def compare_runs(self) -> None:
        """Line up all runs on the current input, each by its source most like the current one."""
        app, runs = self._app, self._context.app.work.runs
        siblings = [run for run in runs if run.input is app.input]
        run = app.run or siblings[-1]
        others = [each for each in siblings if each is not run][-(MOST_ENTRIES - 2) :]
        titled = [(r, self._context.history.title(r)) for r in siblings if r is run or r in others]
        stem, span = Stem(run, (app.source or run.tracks[0]).id), self._span(run)
        steps = picking.rivals(stem, titled)
        app.tasks.start("Lining up", steps, lambda found: self._model.begin(found, span))

    def add_shown(self, source_only: bool = False) -> None:
        """Add the recording, run or source that is shown in Separate."""
        app, model, run = self._app, self._model, self._app.run
        if run is None or app.source is None:
            model.add([picking.input_entry(required(app.input))], app.timeline.selection)
            return
        title, source_id, span = self._context.history.title(run), app.source.id, self._span(run)
        if source_only:
            model.add([picking.source_entry(run, source_id, title)], span)
        elif picking.is_remixed(run):
            model.add([picking.mix_entry(run, title)], span)
        else:
            steps = as_steps(partial(picking.newcomers, model.entries, run, source_id, title))
            app.tasks.start("Lining up", steps, lambda found: model.add(found, span))

    def open_sweep(self) -> None:
        def start(trials: Sequence[Trial], fresh: bool) -> None:
            if fresh:
                self._model.arrange([])
            self.queue.add(trials)
            self._refresh()

        dialog = SweepDialog(self.window(), self._context.method_panel.request(), start)
        related = any(entry.recording is self._app.recording for entry in self._model.entries)
        dialog.fresh.setChecked(not related)
        dialog.fresh.setVisible(bool(self._model.entries))
        dialog.open()

    def _span(self, run: Run) -> tuple[float, float]:
        return self._app.timeline.selection or (run.start_seconds, run.span[1] / run.input.rate)

    def _fill_menu(self, menu: QMenu) -> None:
        def offer(where: QMenu, text: str, entry: Entry) -> None:
            where.addAction(menu_text(text), lambda: self._model.add([entry]))

        menu.addAction("Files…", self.choose_files)
        truths = menu.addAction("True sources for scoring…", lambda: self.choose_files(True))
        truths.setEnabled(bool(self._model.entries))
        menu.addAction(self._context.commands["compare.all_runs"])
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
        self._model.show_difference(self.difference.isEnabled() and not self._model.difference)

    def _step(self, step: int) -> None:
        if count := len(self._model.signals):
            self._model.hear((self._model.playback.track + step) % count)

    def _remove(self) -> None:
        if lineup := self._model.lineup:
            self._model.swap(lineup.stimuli[self._model.playback.track].entry, None)

    def _rename(self) -> None:
        if self.panel.cards:
            self.panel.cards[self._model.playback.track].name.begin()

    def _escape(self) -> None:
        context = self._context
        if self.queue.task:
            self.queue.stop()
        elif context.status.job():
            context.status.cancel_job()
        elif context.notices.texts:
            context.notices.clear()
        else:
            self._model.playback.timeline.select(None)

    def _refresh(self) -> None:
        model, pair = self._model, self._model.pair
        self._stage.setCurrentIndex(model.lineup is not None)
        self._side.setVisible(bool(model.lineup or self.queue.task))
        self.difference.setChecked(model.difference)
        set_enabled(pair, self.difference, self.abx)
        self.abx.setText(f"ABX {pair[0] + 1} and {pair[1] + 1}" if pair else "ABX")
