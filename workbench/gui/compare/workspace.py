"""The Compare workspace: its pages, and how a blind test takes over the window."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.core.steps import Steps
from workbench.document.io.files import safe_name
from workbench.document.session.format import SUFFIX
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.workspaces import Workspace
from workbench.gui.compare.abx_page import AbxPage
from workbench.gui.compare.build_dialog import TEST_FILTER, BuildDialog
from workbench.gui.compare.evaluate_dialog import EvaluateDialog
from workbench.gui.compare.lineup_model import LineupModel
from workbench.gui.compare.lineup_page import LineupPage
from workbench.gui.compare.listener_mode import ListenerMode
from workbench.gui.compare.results_page import ResultsPage
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.files import FileDrop, choose_file, choose_folder
from workbench.gui.widgets.layout import container, row, set_visible
from workbench.listening.archive import ListeningTest, open_test
from workbench.listening.building import draft_from_entries, draft_from_folder
from workbench.listening.draft import Draft
from workbench.listening.formats import SHORTEST_LOOP_SECONDS, TEST_SUFFIX, is_evaluation
from workbench.listening.results_file import results_files
from workbench.methods import METHODS

if TYPE_CHECKING:
    from workbench.gui.compare.evaluation_page import EvaluationPage


class CompareWorkspace(QStackedWidget):
    """Pages other than the line-up are built when they are first needed."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._app = context, context.app
        self.setObjectName("stage")
        FileDrop(self, self.take_dropped)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.is_blind = False
        self.model = LineupModel(context)
        self.lineup = LineupPage(context, self.model, self.start_abx)
        self.bars = QStackedWidget()
        self.show_lineup()
        self.model.changed.connect(context.commands.refresh)
        context.workspaces.changed.connect(self._leave_blind_test)

    @cached_property
    def blind_playback(self) -> SwitchingPlayback:
        return SwitchingPlayback(self._context, SHORTEST_LOOP_SECONDS)

    @cached_property
    def abx(self) -> AbxPage:
        return AbxPage(self.blind_playback, self._app, self.show_lineup)

    @cached_property
    def listener(self) -> ListenerMode:
        return ListenerMode(self._context, self.blind_playback, self._leave_listener_mode)

    @cached_property
    def results(self) -> ResultsPage:
        return ResultsPage(self._app)

    @cached_property
    def evaluation(self) -> "EvaluationPage":
        from workbench.gui.compare.evaluation_page import EvaluationPage  # it loads the scoring

        page = EvaluationPage(self._context, self.show_lineup, self.build_from_folder)
        self.addWidget(page)
        self.bars.addWidget(page.bar)
        return page

    @cached_property
    def _results_bar(self) -> QWidget:
        results = self.results
        back = button("Line-up", "Back to the line-up.", self.show_lineup, "arrow-left")
        help = "Merge results files or webMUSHRA's CSV."
        add = button("Add results", help, results.choose_files, "plus")
        return container(
            row(back, 14, add, results.export, results.picture, None, spacing=4, margin=6)
        )

    def show_lineup(self) -> None:
        self._show(self.lineup, self.lineup.bar)

    def show_results(self, *paths: Path) -> None:
        self._show(self.results, self._results_bar)
        self.results.add(paths)

    @property
    def has_evaluation(self) -> bool:
        return "evaluation" in vars(self)

    def show_evaluation(self) -> None:
        self._show(self.evaluation, self.evaluation.bar)

    def open_evaluate_dialog(self) -> None:
        model, folder = self.evaluation.model, self._app.settings.folder
        methods = [*METHODS, *self._context.method_panel.plug_ins]
        dialog = EvaluateDialog(self.window(), folder, methods, model.request, model.start)
        dialog.accepted.connect(self.show_evaluation)
        dialog.open()

    def choose_evaluation(self) -> None:
        title = "The folder that an evaluation was written to"
        if folder := choose_folder(self, title, self._app.settings.folder):
            self.open_evaluation(folder)

    def open_evaluation(self, folder: Path) -> None:
        self.evaluation.model.open(folder)
        self.show_evaluation()

    def start_abx(self) -> None:
        if pair := self.model.pair:
            self._show(self.abx, None)
            self.abx.begin(self.model, pair)

    def choose_test(self) -> None:
        kinds = f"{TEST_FILTER};;All files (*)"
        if path := choose_file(self, "Take a test", self._app.settings.folder, kinds):
            self.open_test(path)

    def open_test(self, path: Path) -> None:
        steps = open_test(path.resolve())
        self._app.tasks.start(f"Opening {path.name}", steps, self._take, needs_kernels=False)

    def build_from_lineup(self) -> None:
        """Build a test from the line-up or, if a loop is selected, from that part of it."""
        model, loop = self.model, self.model.playback.timeline.selection
        start, treatment = required(model.lineup).start, model.treatment
        if loop:
            treatment = replace(treatment, span=(start + loop[0], start + loop[1]))
        place = self._app.settings.folder / safe_name(model.entries[0].name)
        self._review(draft_from_entries(model.entries, treatment), place)

    def choose_folder(self) -> None:
        title = "A folder of items, each with reference.wav and its conditions"
        if folder := choose_folder(self, title, self._app.settings.folder):
            self.build_from_folder(folder)

    def build_from_folder(self, folder: Path, without: Collection[str] = ()) -> None:
        self._review(draft_from_folder(folder, without=without), folder)

    def _review(self, steps: Steps[Draft], place: Path) -> None:
        suggestion = place.parent / f"{place.name or 'test'}{TEST_SUFFIX}"

        def done(draft: Draft) -> None:
            BuildDialog(self.window(), self._app, draft, suggestion, self._take).open()

        self._app.tasks.start("Checking the audio", steps, done)

    def _take(self, test: ListeningTest) -> None:
        self._context.workspaces.open(Workspace.COMPARE)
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
        """A page without a toolbar is a blind test: the menus, tabs and status bar are hidden."""
        context = self._context
        if page is not self.currentWidget():
            self.model.playback.stop()
            if self.has_evaluation:
                self.evaluation.model.playback.stop()
        if self.is_blind:
            self.blind_playback.stop()
        was_blind, self.is_blind = self.is_blind, bar is None
        for stack, widget in ((self, page), (self.bars, bar)):
            if widget:
                stack.addWidget(widget)
                stack.setCurrentWidget(widget)
        menu_bar = context.window.menuBar()
        set_visible(not self.is_blind, menu_bar, context.workspaces.header, context.status)
        for menu in menu_bar.actions():  # macOS shows its own bar, hidden or not
            menu.setVisible(not self.is_blind)
        if self.is_blind:
            context.notices.clear()
            context.window.setWindowTitle("Blind test")
        elif was_blind:
            self._app.changed.emit()  # this restores the window's title
        context.commands.set_locked(self.is_blind)
        self.setFocus()

    def _leave_blind_test(self) -> None:
        if self.is_blind:
            self.show_lineup()

    def take_dropped(self, paths: list[Path]) -> None:
        """A folder holds an evaluation, results or a test's items. Audio joins the line-up."""
        if self.is_blind:
            return
        file_controller, audio = self._context.file_controller, []
        for path in paths:
            if is_evaluation(path):
                self.open_evaluation(path)
            elif path.is_dir() and results_files(path):
                self.show_results(path)
            elif path.is_dir():
                self.build_from_folder(path)
            elif file_controller.opener_for(path) or path.suffix.lower() == SUFFIX:
                file_controller.open([path])
            else:
                audio.append(path)
        if audio:
            self.show_lineup()
            self.model.add_files(audio)
