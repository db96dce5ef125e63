"""The main window. It lays out the panels, and the features add their commands to it."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QStackedLayout, QWidget

from workbench.gui.app.commands import Commands
from workbench.gui.app.context import WindowContext
from workbench.gui.app.features import FEATURES
from workbench.gui.app.file_controller import FileController
from workbench.gui.app.notice_bar import NoticeBar
from workbench.gui.app.recovery import CrashRecovery
from workbench.gui.app.selection_fields import TimeField
from workbench.gui.app.state import AppState
from workbench.gui.app.status_bar import StatusBar
from workbench.gui.app.toolbar import Toolbar
from workbench.gui.app.welcome import Welcome
from workbench.gui.app.workspaces import Workspace, Workspaces
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.separate.cost_panel import CostPanel
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.method_panel import MethodPanel
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.separate.sources_panel import SourcesPanel
from workbench.gui.separate.steps_panel import StepsPanel
from workbench.gui.viewers.stage import Stage
from workbench.gui.widgets import theme
from workbench.gui.widgets.files import FileDrop
from workbench.gui.widgets.inputs import Number
from workbench.gui.widgets.keyboard import EnterPresses, order_tab_stops
from workbench.gui.widgets.layout import column, container, row, splitter

_ROOMY_LINES = 63  # lines of text; a window taller than this has room for every panel
_PANEL_WIDTH, _LARGE_PANEL_WIDTH = 244, 290
_NOTICES_SHARE = 0.68  # of the status bar's width, so that running tasks stay visible
_ENDS_OF_TYPING = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape
_TITLE = "Separation Workbench"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        EnterPresses(self)
        app = AppState(self)
        theme.set_large_type(app.settings.large_type)
        playback, fits, workspaces = MixPlayback(app), Fits(app), Workspaces()
        file_controller = FileController(self, app)
        FileDrop(self, file_controller.open)
        self.context = context = WindowContext(
            window=self,
            workspaces=workspaces,
            app=app,
            playback=playback,
            fits=fits,
            file_controller=file_controller,
            commands=Commands(self, workspaces),
            stage=Stage(app, playback),
            method_panel=MethodPanel(app, fits),
            cost_panel=CostPanel(app),
            steps=StepsPanel(app, fits),
            sources=SourcesPanel(app, playback, fits),
            status=StatusBar(app, playback, fits),
            notices=NoticeBar(self, _NOTICES_SHARE),
            live_takes=LiveTakes(self, app),
        )
        context.closers.append(context.live_takes.close)
        context.add_playback(playback)
        for install in FEATURES:
            install(context)
        self.recovery = CrashRecovery(self, app, file_controller)
        self.toolbar = Toolbar(app, playback, context.commands)
        self.welcome = Welcome(
            app.settings, context.commands, lambda path: file_controller.open([path])
        )
        self._pages, self._closing = QStackedLayout(), False
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._build_columns())
        separate = self.toolbar, container(self._pages)
        workspaces.add(Workspace.SEPARATE, "Separate", "Take a recording apart.", lambda: separate)
        workspaces.open(Workspace.SEPARATE)
        self.setCentralWidget(workspaces)
        self.setStatusBar(context.status)

        app.noticed.connect(context.notices.add)
        app.loaded.connect(context.notices.clear_everywhere)
        app.changed.connect(self._refresh)
        file_controller.opening.connect(lambda: workspaces.open(Workspace.SEPARATE))
        file_controller.opening.connect(context.notices.clear)
        app.tasks.polled.connect(app.fit_view_to_recording)
        context.stage.spectrogram.pointed.connect(context.status.readout.setText)
        context.method_panel.unfolded.connect(self._make_room)
        context.method_panel.started.connect(context.stage.setFocus)
        context.method_panel.started.connect(context.notices.clear)
        app.settling.connect(context.commands.hold)
        for signal in (app.changed, app.timeline.selection_changed, playback.changed, fits.changed):
            signal.connect(context.commands.refresh)
        context.stage.display.changed.connect(context.commands.refresh)
        workspaces.changed.connect(lambda: context.notices.show_workspace(workspaces.current))
        workspaces.changed.connect(context.commands.refresh)
        workspaces.changed.connect(self._focus_page)
        workspaces.clicked.connect(self._focus_page)
        app.show_decoding(None)
        self._focus_page()

    def _build_columns(self) -> QWidget:
        context = self.context
        left = column(
            context.steps, context.method_panel, context.cost_panel, None, spacing=8, margin=10
        )
        right = row(context.sources, margin=8)
        panes = container(left, "panel"), context.stage, container(right, "panel")
        self._columns = splitter(dict.fromkeys(panes, 0), handle=1)
        self._columns.setStretchFactor(1, 1)
        self._size_panels()
        return self._columns

    def _size_panels(self) -> None:
        panel = _LARGE_PANEL_WIDTH if theme.has_large_type() else _PANEL_WIDTH
        self._columns.setSizes([panel, max(sum(self._columns.sizes()) - 2 * panel, 300), panel])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and "_columns" in vars(self):
            self._size_panels()
        elif event.type() == QEvent.Type.WindowStateChange and self.isVisible():
            self._remember_state()
        super().changeEvent(event)

    def _remember_state(self) -> None:
        if not (self.isFullScreen() or self.isMinimized()):  # these states are temporary
            self.context.app.settings.maximised = self.isMaximized()

    def _make_room(self, unfolded: bool) -> None:
        """On a small screen the jobs or the Advanced settings take the place of the charts."""
        roomy = self.height() > _ROOMY_LINES * self.fontMetrics().height()
        self.context.cost_panel.setVisible(roomy or not unfolded)
        self.context.steps.set_compact(not roomy)

    def _refresh(self) -> None:
        app = self.context.app
        if self._pages.currentIndex() != (app.recording is not None):
            self._pages.setCurrentIndex(app.recording is not None)
            self._focus_page()
        path, recording = app.document.path, app.recording
        name = path.stem if path else recording.name if recording else ""
        self.setWindowTitle(f"{name}[*] – {_TITLE}" if name else f"{_TITLE}[*]")
        self.setWindowModified(app.document.has_unsaved_work)

    def _focus_page(self) -> None:
        """Give the keyboard focus to the page, so that no button keeps it.

        A focus proxy would do the same, but Tab would then skip the left panel.
        """
        if self.context.workspaces.current == Workspace.SEPARATE:
            (self.context.stage if self.context.app.recording else self.welcome).setFocus()
        else:
            self.context.workspaces.body.setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the focused widget did not use."""
        separating = self.context.workspaces.current == Workspace.SEPARATE
        if isinstance(self.focusWidget(), Number | TimeField) and event.key() in _ENDS_OF_TYPING:
            self._focus_page()
        elif not (separating and any(handler(event) for handler in self.context.key_handlers)):
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._closing:
            self.context.file_controller.after_keeping_work(self.shut_down)
        event.setAccepted(self._closing)

    def shut_down(self) -> None:
        """Close without asking."""
        if self._closing:
            return
        self._closing = True
        for stop in self.context.closers:
            stop()
        self.context.app.tasks.shut_down()
        self.context.stage.render_thread.close()
        self.recovery.close()
        QTimer.singleShot(0, self, self.close)
