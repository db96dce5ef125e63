"""The window of live mode, which removes noise from a microphone in real time."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.audio.capture import LoopedFeed
from workbench.gui.app.context import WindowContext
from workbench.gui.app.notice_bar import NoticeTray
from workbench.gui.denoising.live_controller import LiveController
from workbench.gui.denoising.live_indicator import LiveIndicator
from workbench.gui.denoising.live_panel import LivePanel
from workbench.gui.denoising.live_stage import LiveStage
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.widgets.keyboard import EnterPresses, bind
from workbench.gui.widgets.layout import column, container, grow, row

_PREFERRED_SIZE = QSize(1400, 820)


class LiveWindow(QWidget):
    def __init__(self, context: WindowContext, hints: NoiseHints) -> None:
        super().__init__(context.window, Qt.WindowType.Window)
        self.setWindowTitle("Live noise removal")
        EnterPresses(self)
        self._method_panel = context.method_panel
        self.panel, self.stage, self.notices = (
            LivePanel(context.app.settings),
            LiveStage(),
            NoticeTray(),
        )
        self.controller = LiveController(context, hints, self.panel, self.stage, self.notices)
        self.indicator = LiveIndicator(self.bring_up, self.controller.stop)
        context.status.addPermanentWidget(self.indicator)
        self.indicator.hide()
        right = container(column(grow(self.stage), self.notices, spacing=0), "stage")
        self.setLayout(row(container(row(self.panel, margin=10), "panel"), grow(right), spacing=0))
        self.resize((self.screen().availableSize() * 0.92).boundedTo(_PREFERRED_SIZE))
        self.move(self.screen().availableGeometry().center() - self.rect().center())
        self.controller.changed.connect(self._refresh)
        self.stage.curve.moved.connect(self.panel.threshold.setValue)
        bind(self, {"Space": self.controller.toggle, "B": self.stage.toggle_bypass})
        self.addAction(context.commands["view.large_type"])
        context.window.installEventFilter(self)

    def bring_up(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def showEvent(self, event: QShowEvent) -> None:
        if not (event.spontaneous() or self.controller.running):
            learner, panel = self.controller.learner, self._method_panel
            if panel.method and learner.adopt(panel.method, panel.form.parameters()):
                self.stage.reduction.show_value(learner.settings.reduction)
            learner.show_model()
            self.panel.alpha.setValue(learner.online_plca.alpha)
            self.panel.threshold.setValue(learner.online_plca.threshold)
            self.controller.list_devices()
            self._refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.controller.stop()
        self.controller.engine = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """When the main window closes, end a running take first, so that it can be saved."""
        if event.type() == QEvent.Type.Close:
            self.panel.record.setChecked(False)
        return False

    def _refresh(self) -> None:
        controller, engine = self.controller, self.controller.engine
        state = engine, controller.running, controller.starting.is_busy
        self.panel.show_state(*state)
        self.panel.noise.setText(controller.learner.state)
        self.stage.show_state(*state, controller.learner)
        text = ""
        if engine and controller.running:
            text = (
                "Playing as if live" if isinstance(engine.feed, LoopedFeed) else "Microphone is on"
            )
            text += ", recording" if engine.take.recording else ""
        self.indicator.show_state(text)
