"""The main window. It only lays the parts out; features give them their commands."""

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedLayout, QWidget

from workbench.gui import theme
from workbench.gui.commands import Commands
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.features import FEATURES
from workbench.gui.filing import Filing
from workbench.gui.fits import Fits
from workbench.gui.keyboard import EnterPresses, order_tab_stops
from workbench.gui.monitor import Monitor
from workbench.gui.panels.cost_panel import CostPanel
from workbench.gui.panels.history import HistoryPanel
from workbench.gui.panels.method_panel import MethodPanel
from workbench.gui.panels.notices import Notices
from workbench.gui.panels.sources_panel import SourcesPanel
from workbench.gui.panels.status_bar import StatusBar
from workbench.gui.panels.toolbar import Toolbar
from workbench.gui.panels.welcome import Welcome
from workbench.gui.parts import Parts
from workbench.gui.recovery import Recovery
from workbench.gui.studio import Studio
from workbench.gui.viewers.stage import Stage
from workbench.gui.widgets import Number, column, dropped_paths, holding, row
from workbench.gui.workspaces import SEPARATE, Workspaces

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
        studio = Studio(self)
        theme.set_large_type(studio.settings.text("type") == "large")
        monitor, fits, filing = Monitor(studio), Fits(self, studio), Filing(self, studio)
        workspaces = Workspaces()
        self.parts = parts = Parts(
            window=self,
            workspaces=workspaces,
            studio=studio,
            monitor=monitor,
            fits=fits,
            filing=filing,
            commands=Commands(self, workspaces),
            stage=Stage(studio, monitor),
            method_panel=MethodPanel(studio, fits),
            cost_panel=CostPanel(studio),
            history=HistoryPanel(studio),
            sources=SourcesPanel(studio, monitor),
            status=StatusBar(studio, monitor, fits),
            notices=Notices(self, _NOTICES_SHARE),
            live_takes=LiveTakes(self, studio),
        )
        parts.closers.append(parts.live_takes.close)
        for install in FEATURES:
            install(parts)
        self.recovery = Recovery(self, studio, filing)
        self.toolbar = Toolbar(studio, monitor, parts.commands, parts.tools)
        self.welcome = Welcome(studio.settings, parts.commands, lambda path: filing.open([path]))
        self._pages, self._closing = QStackedLayout(), False
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._workspace())
        separate = self.toolbar, holding(self._pages)
        workspaces.add(SEPARATE, "Take a recording apart.", lambda: separate)
        workspaces.open(SEPARATE)
        self.setCentralWidget(workspaces)
        self.setStatusBar(parts.status)

        studio.noticed.connect(parts.notices.add)
        studio.loaded.connect(parts.notices.clear_everywhere)
        studio.changed.connect(self._refresh)
        filing.opening.connect(lambda: workspaces.open(SEPARATE))
        filing.opening.connect(parts.notices.clear)
        studio.tasks.polled.connect(studio.fit_view_to_input)
        parts.stage.spectrogram.pointed.connect(parts.status.readout.setText)
        parts.method_panel.unfolded.connect(self._make_room)
        parts.method_panel.started.connect(parts.stage.setFocus)
        parts.method_panel.started.connect(parts.notices.clear)
        for signal in (studio.changed, studio.selection_changed, monitor.changed, fits.changed):
            signal.connect(parts.commands.refresh)
        parts.stage.looks.changed.connect(parts.commands.refresh)
        workspaces.changed.connect(lambda: parts.notices.show_workspace(workspaces.current))
        workspaces.changed.connect(lambda: monitor.set_playing(False))
        workspaces.changed.connect(parts.commands.refresh)
        workspaces.changed.connect(self._focus_page)
        workspaces.clicked.connect(self._focus_page)
        studio.stage(None)
        self._focus_page()

    def _workspace(self) -> QWidget:
        parts = self.parts
        left = column(parts.method_panel, parts.cost_panel, spacing=8, margin=10)
        left.addWidget(parts.history, 1)
        splitter = self._columns = QSplitter(childrenCollapsible=False, handleWidth=1)
        for widget in (
            holding(left, "panel"),
            parts.stage,
            holding(row(parts.sources, margin=8), "panel"),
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
            self.parts.studio.settings.set_text("window", "maximised" * self.isMaximized())

    def _make_room(self, unfolded: bool) -> None:
        """On a small screen the Advanced settings take the place of the charts and the notes."""
        roomy = self.height() > _ROOMY_LINES * self.fontMetrics().height()
        self.parts.cost_panel.setVisible(roomy or not unfolded)
        self.parts.history.set_compact(not roomy and (unfolded or theme.has_large_type()))

    def _refresh(self) -> None:
        studio = self.parts.studio
        if self._pages.currentIndex() != (studio.input is not None):
            self._pages.setCurrentIndex(studio.input is not None)
            self._focus_page()
        path, recording = studio.document.path, studio.recording
        name = path.stem if path else recording.name if recording else ""
        self.setWindowTitle(f"{name}[*] – {_TITLE}" if name else f"{_TITLE}[*]")
        self.setWindowModified(studio.document.has_unsaved_work)

    def _focus_page(self) -> None:
        """Or a button would take the keys. A focus proxy would make Tab skip the left panel."""
        if self.parts.workspaces.current == SEPARATE:
            (self.parts.stage if self.parts.studio.input else self.welcome).setFocus()
        else:
            self.parts.workspaces.body.setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tab_stops(self)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the widget with the focus had no use for."""
        separating = self.parts.workspaces.current == SEPARATE
        if isinstance(self.focusWidget(), Number) and event.key() in _ENDS_OF_TYPING:
            self._focus_page()
        elif not (separating and any(handler(event) for handler in self.parts.key_handlers)):
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        # Later, so that a question about unsaved work does not hold up the other program.
        paths = dropped_paths(event)
        QTimer.singleShot(0, self, lambda: self.parts.filing.open(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._closing:
            self.parts.filing.after_keeping_work(self.shut_down)
        event.setAccepted(self._closing)

    def shut_down(self) -> None:
        """Close without asking."""
        if self._closing:
            return
        self._closing = True
        for stop in self.parts.closers:
            stop()
        self.parts.monitor.close()
        self.parts.studio.tasks.shut_down()
        self.parts.stage.developer.close()
        self.recovery.close()
        QTimer.singleShot(0, self, self.close)
