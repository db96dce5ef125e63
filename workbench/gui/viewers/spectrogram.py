"""The spectrogram. It shows the latest picture at once, moved to fit, while a sharp one is made."""

from typing import Protocol

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QResizeEvent, QShowEvent, QWheelEvent

from workbench.core.formatting import clock_text, frequency_text
from workbench.core.pitch import note_name
from workbench.display.lanes import components_at
from workbench.display.spectrogram import RenderRequest, SpectrogramImage
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.viewers.canvas import TimeCanvas, notches
from workbench.gui.viewers.display_options import SOURCES, DisplayOptions, offered, tinting
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.widgets import theme

_MOST_PIXELS = 1_500_000  # on very dense screens, a picture is made smaller and stretched
_PICKED_SHARE = 0.4  # of the leading component's, for another to be picked with it


class Layer(Protocol):
    """Something drawn over the spectrogram, which may take the mouse while its tool is in use."""

    def draw(self, painter: QPainter) -> None: ...

    def handle(self, event: QMouseEvent) -> bool:
        """A press, a move or a release. True if the spectrogram should leave it alone."""


class Spectrogram(TimeCanvas):
    pointed = Signal(str)  # what lies under the pointer
    reshaped = Signal()

    background = "plot"

    def __init__(
        self,
        app: AppState,
        playback: PlaybackController,
        display: DisplayOptions,
        render_thread: RenderThread,
    ):
        super().__init__(app, playback)
        self._display, self._render_thread = display, render_thread
        self.layers: list[Layer] = []
        self._auditioned: frozenset[int] = frozenset()
        self.setMinimumSize(240, 120)
        self.setAccessibleName("Spectrogram")
        for signal in (app.pictures_changed, app.view_changed, display.changed):
            signal.connect(self._request)
        playback.changed.connect(self._follow_audition)
        render_thread.developed.connect(self.invalidate)

    def frequency_at(self, y: float) -> float:
        return self.app.view.frequency_at(1 - y / self.height())

    def y_of(self, frequency: float) -> float:
        return (1 - min(max(self.app.view.up(frequency), -1), 2)) * self.height()

    def _request(self) -> None:
        app, look = self.app, self._display.now
        if app.input is None or not self.isVisible():
            return
        run = app.run
        shown = look.shown if look.shown in offered(run) else SOURCES
        layer = None
        if run and isinstance(shown, str) and shown in run.result.spectra():
            layer = run.result, shown, run.start_seconds
        columns, rows = self.pixels(self.width()), self.pixels(self.height())
        shrink = max((columns * rows / _MOST_PIXELS) ** 0.5, 1)
        scene = RenderRequest(
            app.input,
            app.view,
            round(columns / shrink),
            round(rows / shrink),
            look.window_ms,
            look.range_db,
            theme.rgb(theme.colour("plot")),
            theme.rgb(theme.colour("plain")),
            tinting(app, self.playback, shown),
            layer,
        )
        self._render_thread.request(scene)

    def _follow_audition(self) -> None:
        auditioned = self.app.chosen if self.playback.auditioning else frozenset()
        if auditioned != self._auditioned:
            self._auditioned = auditioned
            self._request()

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        photograph, view = self._render_thread.photograph, self.app.view
        seen = photograph.scene.view if photograph else view
        inside = seen.start <= view.start and view.stop <= seen.stop
        if not (inside and seen.bottom <= view.bottom and view.top <= seen.top):
            self._draw_photograph(painter, self._render_thread.backdrop)
        self._draw_photograph(painter, photograph)

    def _draw_photograph(self, painter: QPainter, photograph: SpectrogramImage | None) -> None:
        if photograph is None or photograph.scene.signal is not self.app.input:
            return
        view, seen = self.app.view, photograph.scene.view
        start, stop = max(view.start, seen.start), min(view.stop, seen.stop)
        low = max(view.frequency_at(0), seen.frequency_at(0))
        high = min(view.frequency_at(1), seen.frequency_at(1))
        if start < stop and low < high and seen.log == view.log:
            rows, columns, _ = photograph.pixels.shape
            source = QRectF(
                QPointF(seen.across(start) * columns, (1 - seen.up(high)) * rows),
                QPointF(seen.across(stop) * columns, (1 - seen.up(low)) * rows),
            )
            target = QRectF(
                QPointF(self.x_of(start), self.y_of(high)), QPointF(self.x_of(stop), self.y_of(low))
            )
            image = QImage(photograph.pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
            painter.drawImage(target, image, source)

    def draw_overlay(self, painter: QPainter) -> None:
        for layer in self.layers:
            painter.save()
            layer.draw(painter)
            painter.restore()
        super().draw_overlay(painter)

    def _components_under(self, point: QPointF) -> list[tuple[int, float]]:
        run = self.app.run
        if run is None or self.app.moment:
            return []
        low, high = self.frequency_at(point.y() + 3), self.frequency_at(point.y() - 3)
        return components_at(run, self.time_at(point.x()), low, high)

    def clicked(self, event: QMouseEvent) -> None:
        picking = self._display.now.tool == "Pick"
        if picking or not self.playback.auditioning:
            behind = self._components_under(event.position())
            picked = {k for k, share in behind if share >= _PICKED_SHARE * behind[0][1]}
            adding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            self.app.choose(picked | self.app.chosen if event.modifiers() & adding else picked)
        if not picking:
            super().clicked(event)

    def _readout(self, point: QPointF) -> str:
        seconds, hz = self.time_at(point.x()), self.frequency_at(point.y())
        parts = [clock_text(seconds), frequency_text(float(f"{hz:.4g}"))]
        if hz >= 16:
            parts[1] += f" ({note_name(hz)})"
        photograph = self._render_thread.photograph
        if photograph and photograph.scene.view == self.app.view:
            rows, columns = photograph.decibels.shape
            row = min(int((1 - point.y() / self.height()) * rows), rows - 1)
            level = photograph.decibels[row, int(point.x() / self.width() * columns)]
            parts.append(f"{level:.0f} dB".replace("-", "−"))
        run = self.app.run
        if run and (behind := self._components_under(point)):
            leader = behind[0][0]
            name = run.source(run.owners[leader]).name
            parts.append(f"mostly component {run.numbers[leader]}, {name}")
        return "     ".join(parts)

    def _layers_take(self, event: QMouseEvent) -> bool:
        return any(layer.handle(event) for layer in self.layers)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._layers_take(event):
            super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._layers_take(event):
            super().mouseReleaseEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._layers_take(event):
            super().mouseMoveEvent(event)
        if 0 <= event.position().x() < self.width() and 0 <= event.position().y() < self.height():
            self.pointed.emit(self._readout(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")
        self.update()

    def wheeled(self, event: QWheelEvent) -> None:
        """Scrolls frequency, or with Alt zooms it."""
        view, up = self.app.view, 1 - event.position().y() / self.height()
        if event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.app.look_at(view.zoomed_in_frequency(1.3 ** notches(event), up))
        else:
            self.app.look_at(view.zoomed_in_frequency(1, up, 0.12 * notches(event)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._request()
        self.reshaped.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._request()

    def restyled(self) -> None:
        super().restyled()
        self._request()
