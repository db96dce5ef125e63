"""The Compare workspace: its pages, and the way the blind ones take over the window."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QWidget

from workbench.core.steps import Steps
from workbench.document.io.files import safe_name
from workbench.document.session.format import SUFFIX
from workbench.gui.app.context import WindowContext
from workbench.gui.compare.abx_page import AbxPage
from workbench.gui.compare.bench import Bench
from workbench.gui.compare.build_dialog import TEST_FILTER, BuildDialog
from workbench.gui.compare.deck import Deck
from workbench.gui.compare.lineup_page import LineupPage
from workbench.gui.compare.listener_mode import ListenerMode
from workbench.gui.compare.results_page import ResultsPage
from workbench.gui.widgets.controls import button, dropped_paths, holding, row
from workbench.listening.archive import ListeningTest, open_test
from workbench.listening.building import Draft, draft_from_entries, draft_from_folder
from workbench.listening.formats import SHORTEST_LOOP_SECONDS, TEST_SUFFIX
from workbench.listening.results_file import results_files


class Compare(QStackedWidget):
    """Pages other than the line-up are built when they are first needed."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._app = context, context.app
        self.setObjectName("stage")
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.is_blind = False
        self.bench = Bench(context)
        self.lineup = LineupPage(context, self.bench, self.start_abx)
        self.bars = QStackedWidget()
        self.show_lineup()
        self.bench.changed.connect(context.commands.refresh)
        context.workspaces.changed.connect(self._come_to_light)

    @cached_property
    def blind_deck(self) -> Deck:
        deck = Deck(self._context)
        deck.timeline.shortest_loop = SHORTEST_LOOP_SECONDS
        return deck

    @cached_property
    def abx(self) -> AbxPage:
        return AbxPage(self.blind_deck, self._app, self.show_lineup)

    @cached_property
    def listener(self) -> ListenerMode:
        return ListenerMode(self._context, self.blind_deck, self._leave_listener_mode)

    @cached_property
    def results(self) -> ResultsPage:
        return ResultsPage(self._app)

    @cached_property
    def _results_bar(self) -> QWidget:
        results = self.results
        back = button("Line-up", "Back to the line-up.", self.show_lineup, "arrow-left")
        add = button(
            "Add results", "Merge results files or webMUSHRA's CSV.", results.choose_files, "plus"
        )
        layout = row(back, add, results.export, results.picture, None, spacing=4, margin=6)
        layout.insertSpacing(1, 14)
        return holding(layout)

    def show_lineup(self) -> None:
        self._show(self.lineup, self.lineup.bar)

    def show_results(self, *paths: Path) -> None:
        self._show(self.results, self._results_bar)
        self.results.add(paths)

    def start_abx(self) -> None:
        if pair := self.bench.pair:
            self._show(self.abx, None)
            self.abx.begin(self.bench, pair)

    def choose_test(self) -> None:
        folder = str(self._app.settings.folder())
        kinds = f"{TEST_FILTER};;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Take a test", folder, kinds)[0]:
            self.open_test(Path(name))

    def open_test(self, path: Path) -> None:
        steps = open_test(path.resolve())
        self._app.tasks.start(f"Opening {path.name}", steps, self._take, needs_kernels=False)

    def build_from_lineup(self) -> None:
        """Of the loop, if one is selected."""
        bench, loop = self.bench, self.bench.deck.timeline.selection
        assert bench.lineup
        start, treatment = bench.lineup.start, bench.treatment
        if loop:
            treatment = replace(treatment, span=(start + loop[0], start + loop[1]))
        place = self._app.settings.folder() / safe_name(bench.entries[0].name)
        self._review(draft_from_entries(bench.entries, treatment), place)

    def choose_folder(self) -> None:
        title = "A folder of items, each with reference.wav and its conditions"
        if name := QFileDialog.getExistingDirectory(self, title, str(self._app.settings.folder())):
            self.build_from_folder(Path(name))

    def build_from_folder(self, folder: Path) -> None:
        self._review(draft_from_folder(folder), folder)

    def _review(self, steps: Steps[Draft], place: Path) -> None:
        suggestion = place.parent / f"{place.name or 'test'}{TEST_SUFFIX}"

        def done(draft: Draft) -> None:
            BuildDialog(self.window(), self._app, draft, suggestion, self._take).open()

        self._app.tasks.start("Checking the audio", steps, done)

    def _take(self, test: ListeningTest) -> None:
        self._context.workspaces.open("Compare")
        self._app.settings.remember(test.path)
        self._show(self.listener, None)
        self.listener.open(test)

    def _leave_listener_mode(self, folder: Path | None) -> None:
        if folder:
            self.show_results()
            self.results.add([folder], afresh=True)
        else:
            self.show_lineup()

    def _show(self, page: QWidget, bar: QWidget | None) -> None:
        """A page without a toolbar is blind: the menus, the tabs and the status bar all go."""
        context = self._context
        if page is not self.currentWidget():
            self.bench.deck.stop()
        if self.is_blind:
            self.blind_deck.stop()
        was_blind, self.is_blind = self.is_blind, bar is None
        for stack, widget in ((self, page), (self.bars, bar)):
            if widget:
                stack.addWidget(widget)
                stack.setCurrentWidget(widget)
        for part in (context.window.menuBar(), context.workspaces.header, context.status):
            part.setHidden(self.is_blind)
        for menu in context.window.menuBar().actions():  # macOS shows its own bar, hidden or not
            menu.setVisible(not self.is_blind)
        if self.is_blind:
            context.notices.clear()
            context.window.setWindowTitle("Blind test")
        elif was_blind:
            self._app.changed.emit()  # which brings the title back
        context.commands.set_locked(self.is_blind)
        self.setFocus()

    def _come_to_light(self) -> None:
        if self.is_blind:
            self.show_lineup()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event)
        QTimer.singleShot(0, self, lambda: self.take_dropped(paths))

    def take_dropped(self, paths: list[Path]) -> None:
        """A folder holds results or a test's items, and audio joins the line-up."""
        if self.is_blind:
            return
        file_controller, audio = self._context.file_controller, []
        for path in paths:
            if path.is_dir() and results_files(path):
                self.show_results(path)
            elif path.is_dir():
                self.build_from_folder(path)
            elif file_controller.opener_for(path) or path.suffix.lower() == SUFFIX:
                file_controller.open([path])
            else:
                audio.append(path)
        if audio:
            self.show_lineup()
            self.bench.add_files(audio)
