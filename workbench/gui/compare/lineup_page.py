"""The line-up's page and toolbar, and the ways of adding entries to it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QWidget

from workbench.document.alternatives import title_among_alternatives
from workbench.document.edits.steps import Request
from workbench.document.version import Version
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
from workbench.listening.source_picking import entries_to_add, matching_entries
from workbench.listening.sweep import Trial
from workbench.methods.factorization.nmf import NMF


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
        add = button(
            "Add", "Add versions, sources or files to the line-up.", icon="plus", menu=menu
        )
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
            *map(action_button, some("compare.alternatives", "compare.sweep")),
        )
        about = (
            "Line up versions, sources and files at equal timing and loudness, and switch in place."
        )
        title = column(label("Compare by ear", "title"), label(about, "dim"), spacing=0)
        actions = some("compare.build_from_folders", "compare.take_test", "compare.results")
        tests = label("Blind listening tests", "heading"), row(*map(action_button, actions), None)
        actions = some("compare.evaluate", "compare.open_evaluation")
        sets = label("Scores over a data set", "heading"), row(*map(action_button, actions), None)
        return centred(column(title, drop, column(*sets), column(*tests), spacing=20), 680)

    def choose_files(self, as_truths: bool = False) -> None:
        title = "Add true sources for scoring" if as_truths else "Add files"
        self._model.add_files(choose_files(self, title, self._app.settings.folder), as_truths)

    def compare_alternatives(self) -> None:
        """Line up the recording's versions, each by its source most like the selected one."""
        app, shown, source = self._app, required(self._app.version), required(self._app.track)
        versions = [each for each in app.state.alternatives(shown.recording) if each.steps]
        shown = shown if shown.steps else versions[-1]
        others = [each.id for each in versions if each is not shown][-(MOST_ENTRIES - 2) :]
        ids = [each.id for each in versions if each is shown or each.id in others]

        def line_up() -> None:
            now = {each: required(app.state.version(each)) for each in ids}
            titled = [(each, self._title(each)) for each in now.values()]
            version, span = now[shown.id], self._span(now[shown.id])
            source_id = source.id if source.id in version.flow.stems else version.tracks[0].id
            steps = matching_entries(version, source_id, titled)
            app.tasks.start("Lining up", steps, lambda found: self._model.begin(found, span))

        self._context.fits.update(ids, "Comparing", line_up)

    def add_shown(self, source_only: bool = False) -> None:
        """Add the recording, version or source that is shown in Separate."""
        app, version, source = self._app, required(self._app.version), required(self._app.track)
        if not version.steps:
            self._model.add([picking.input_entry(version.recording)], app.timeline.selection)
        elif source_only or picking.is_remixed(version):
            self._add(version.id, source.id if source_only else None)
        else:
            self._add(version.id, source.id, most_alike=True)

    def _add(self, version_id: int, source_id: int | None, most_alike: bool = False) -> None:
        """Add a source of a version, or its mix, once the version is up to date."""
        app, model = self._app, self._model

        def add() -> None:
            version = required(app.state.version(version_id))
            title, span = self._title(version), self._span(version)
            if source_id is None:
                model.add([picking.mix_entry(version, title)], span)
            elif most_alike or source_id not in version.flow.stems:
                find = partial(entries_to_add, model.entries, version, source_id, title)
                app.tasks.start("Lining up", as_steps(find), lambda found: model.add(found, span))
            else:
                model.add([picking.source_entry(version, source_id, title)], span)

        self._context.fits.update([version_id], "Comparing", add)

    def open_sweep(self) -> None:
        """Each trial takes the place of the step that is being edited, or else is added."""
        panel, version = self._context.method_panel, required(self._app.version)
        step, span = panel.edited, self._app.timeline.selected_frames

        def start(trials: Sequence[Trial], fresh: bool) -> None:
            if fresh:
                self._model.arrange([])
            self.queue.add(version, step, trials)
            self._refresh()

        base = Request(NMF, NMF.parameters(), required(self._app.track).id, span)
        if panel.method and panel.method.parameters.fields() and not panel.method.is_outside:
            base = panel.request()
        else:
            step = None
        source = (version.before(step.id) if step else version).source(required(base.source))
        dialog = SweepDialog(self.window(), base, source.name, start, panel.plug_ins)
        related = any(entry.recording is version.recording for entry in self._model.entries)
        dialog.fresh.setChecked(not related)
        dialog.fresh.setVisible(bool(self._model.entries))
        dialog.open()

    def _title(self, version: Version) -> str:
        return title_among_alternatives(self._app.state, version)

    def _span(self, version: Version) -> tuple[float, float]:
        (start, stop), rate = picking.worked_span(version), version.recording.rate
        is_shown = version.recording is self._app.recording
        return (self._app.timeline.selection if is_shown else None) or (start / rate, stop / rate)

    def _fill_menu(self, menu: QMenu) -> None:
        def offer(text: str, entry: Entry) -> None:
            menu.addAction(menu_text(text), lambda: self._model.add([entry]))

        menu.addAction("Files…", self.choose_files)
        truths = menu.addAction("True sources for scoring…", lambda: self.choose_files(True))
        truths.setEnabled(bool(self._model.entries))
        menu.addAction(self._context.commands["compare.alternatives"])
        for recording in self._app.state.recordings:
            menu.addSeparator()
            offer(recording.name, picking.input_entry(recording))
            for truth in picking.truths_of(recording):
                offer(f"{truth.name} (true source)", truth)
            for version in (each for each in self._app.state.alternatives(recording) if each.steps):
                sources = menu.addMenu(menu_text(self._title(version)))
                for track in version.tracks:
                    sources.addAction(
                        menu_text(track.name), partial(self._add, version.id, track.id)
                    )
                sources.addAction("The mix", partial(self._add, version.id, None))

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
