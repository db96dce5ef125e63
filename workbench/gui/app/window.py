"""The main window. It only lays the parts out; features give them their commands."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedLayout, QWidget

from workbench.gui.app.commands import Commands
from workbench.gui.app.context import WindowContext
from workbench.gui.app.features import FEATURES
from workbench.gui.app.file_controller import FileController
from workbench.gui.app.notices import Notices
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.recovery import Recovery
from workbench.gui.app.state import AppState
from workbench.gui.app.status_bar import StatusBar
from workbench.gui.app.toolbar import Toolbar
from workbench.gui.app.welcome import Welcome
from workbench.gui.app.workspaces import SEPARATE, Workspaces
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.separate.cost_panel import CostPanel
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.history import HistoryPanel
from workbench.gui.separate.method_panel import MethodPanel
from workbench.gui.separate.sources_panel import SourcesPanel
from workbench.gui.viewers.stage import Stage
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import Number, column, dropped_paths, holding, row
from workbench.gui.widgets.keyboard import EnterPresses, order_tab_stops

_ROOMY_LINES = 63  # of type, in the window's height
_PANEL_WIDTH, _LARGE_PANEL_WIDTH = 244, 290
_NOTICES_SHARE = 0.68  # of the status bar, on whose right the jobs stay in sight
_ENDS_OF_TYPING = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape
_TITLE = "Separation Workbench"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        EnterPresses(self)
        app = AppState(self)
        theme.set_large_type(app.settings.text("type") == "large")
        playback, fits, file_controller = (
            PlaybackController(app),
            Fits(self, app),
            FileController(self, app),
        )
        workspaces = Workspaces()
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
            history=HistoryPanel(app),
            sources=SourcesPanel(app, playback),
            status=StatusBar(app, playback, fits),
            notices=Notices(self, _NOTICES_SHARE),
            live_takes=LiveTakes(self, app),
        )
        context.closers.append(context.live_takes.close)
        for install in FEATURES:
            install(context)
        self.recovery = Recovery(self, app, file_controller)
        self.toolbar = Toolbar(app, playback, context.commands, context.tools)
        self.welcome = Welcome(
            app.settings, context.commands, lambda path: file_controller.open([path])
        )
        self._pages, self._closing = QStackedLayout(), False
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._workspace())
        separate = self.toolbar, holding(self._pages)
        workspaces.add(SEPARATE, "Take a recording apart.", lambda: separate)
        workspaces.open(SEPARATE)
        self.setCentralWidget(workspaces)
        self.setStatusBar(context.status)

        app.noticed.connect(context.notices.add)
        app.loaded.connect(context.notices.clear_everywhere)
        app.changed.connect(self._refresh)
        file_controller.opening.connect(lambda: workspaces.open(SEPARATE))
        file_controller.opening.connect(context.notices.clear)
        app.tasks.polled.connect(app.fit_view_to_input)
        context.stage.spectrogram.pointed.connect(context.status.readout.setText)
        context.method_panel.unfolded.connect(self._make_room)
        context.method_panel.started.connect(context.stage.setFocus)
        context.method_panel.started.connect(context.notices.clear)
        for signal in (app.changed, app.selection_changed, playback.changed, fits.changed):
            signal.connect(context.commands.refresh)
        context.stage.display.changed.connect(context.commands.refresh)
        workspaces.changed.connect(lambda: context.notices.show_workspace(workspaces.current))
        workspaces.changed.connect(lambda: playback.set_playing(False))
        workspaces.changed.connect(context.commands.refresh)
        workspaces.changed.connect(self._focus_page)
        workspaces.clicked.connect(self._focus_page)
        app.stage(None)
        self._focus_page()

    def _workspace(self) -> QWidget:
        context = self.context
        left = column(context.method_panel, context.cost_panel, spacing=8, margin=10)
        left.addWidget(context.history, 1)
        splitter = self._columns = QSplitter(childrenCollapsible=False, handleWidth=1)
        for widget in (
            holding(left, "panel"),
            context.stage,
            holding(row(context.sources, margin=8), "panel"),
        ):
            splitter.addWidget(widget)
        splitter.setStretchFactor(1, 1)
        self._size_panels()
        return splitter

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
        if not (self.isFullScreen() or self.isMinimized()):  # which only pass
            self.context.app.settings.set_text("window", "maximised" * self.isMaximized())

    def _make_room(self, unfolded: bool) -> None:
        """On a small screen the Advanced settings take the place of the charts and the notes."""
        roomy = self.height() > _ROOMY_LINES * self.fontMetrics().height()
        self.context.cost_panel.setVisible(roomy or not unfolded)
        self.context.history.set_compact(not roomy and (unfolded or theme.has_large_type()))

    def _refresh(self) -> None:
        app = self.context.app
        if self._pages.currentIndex() != (app.input is not None):
            self._pages.setCurrentIndex(app.input is not None)
            self._focus_page()
        path, recording = app.document.path, app.recording
        name = path.stem if path else recording.name if recording else ""
        self.setWindowTitle(f"{name}[*] – {_TITLE}" if name else f"{_TITLE}[*]")
        self.setWindowModified(app.document.has_unsaved_work)

    def _focus_page(self) -> None:
        """Or a button would take the keys. A focus proxy would make Tab skip the left panel."""
        if self.context.workspaces.current == SEPARATE:
            (self.context.stage if self.context.app.input else self.welcome).setFocus()
        else:
            self.context.workspaces.body.setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the widget with the focus had no use for."""
        separating = self.context.workspaces.current == SEPARATE
        if isinstance(self.focusWidget(), Number) and event.key() in _ENDS_OF_TYPING:
            self._focus_page()
        elif not (separating and any(handler(event) for handler in self.context.key_handlers)):
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        # Later, so that a question about unsaved work does not hold up the other program.
        paths = dropped_paths(event)
        QTimer.singleShot(0, self, lambda: self.context.file_controller.open(paths))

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
        self.context.playback.close()
        self.context.app.tasks.shut_down()
        self.context.stage.render_thread.close()
        self.recovery.close()
        QTimer.singleShot(0, self, self.close)
