"""The spectrogram. While a new image is rendered, it shows the last one stretched to fit."""

from typing import Protocol

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QResizeEvent, QShowEvent, QWheelEvent

from workbench.core.formatting import clock_text, frequency_text
from workbench.core.pitch import note_name
from workbench.core.signal import PickedChannels
from workbench.core.signal import Signal as Audio
from workbench.display.lanes import components_at
from workbench.display.spectrogram import RenderRequest, SpectrogramImage
from workbench.display.view import View
from workbench.document.stem import shared
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.display_options import DisplayOptions, Tool, tinting
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.viewers.time_viewer import SCROLL_PER_NOTCH, ZOOM_PER_NOTCH, TimeViewer
from workbench.gui.viewers.viewer import notches
from workbench.gui.widgets import theme
from workbench.methods.hints import Box

_MOST_PIXELS = 1_500_000  # on very dense screens, a picture is made smaller and stretched
_PICKED_SHARE = 0.4  # a click also picks components with this share of the strongest's level


def draw_spectrogram(viewer: TimeViewer, painter: QPainter, image: SpectrogramImage) -> None:
    """Draw the part of an image that lies in the viewer's view, which may have moved since."""
    view, old = viewer.timeline.view, image.request.view
    start, stop = max(view.start, old.start), min(view.stop, old.stop)
    low = max(view.frequency_at(0), old.frequency_at(0))
    high = min(view.frequency_at(1), old.frequency_at(1))

    def overlap_in(box: QRect, of: View) -> QRectF:
        left, right = (box.x() + of.across(seconds) * box.width() for seconds in (start, stop))
        top, bottom = (box.y() + (1 - of.up(hz)) * box.height() for hz in (high, low))
        return QRectF(left, top, right - left, bottom - top)

    if start < stop and low < high and old.log == view.log:
        rows, columns, _ = image.pixels.shape
        pixels = QImage(image.pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(overlap_in(viewer.plot(), view), pixels, overlap_in(pixels.rect(), old))


class SpectrogramOverlay(Protocol):
    """Something drawn over the spectrogram, which may take the mouse while its tool is in use."""

    def draw(self, painter: QPainter) -> None: ...

    def handle(self, event: QMouseEvent) -> bool:
        """Take a mouse press, move or release. True if the spectrogram should ignore it."""


class SpectrogramViewer(TimeViewer):
    pointed = Signal(str)  # what lies under the pointer
    reshaped = Signal()

    background = "plot"

    def __init__(
        self,
        app: AppState,
        playback: MixPlayback,
        display: DisplayOptions,
        render_thread: RenderThread,
    ) -> None:
        super().__init__(playback, "Spectrogram")
        self._app, self._mix = app, playback
        self._display, self._render_thread = display, render_thread
        self.overlays: list[SpectrogramOverlay] = []
        self._heard = playback.hearing, playback.auditioned
        self.setMinimumSize(240, 120)
        for signal in (app.pictures_changed, app.timeline.view_changed, display.changed):
            signal.connect(self.request_image)
        playback.changed.connect(self._follow_playback)
        render_thread.rendered.connect(self.invalidate)

    def frequency_at(self, y: float) -> float:
        return self.timeline.view.frequency_at(1 - y / self.height())

    def y_of(self, frequency: float) -> float:
        return (1 - min(max(self.timeline.view.up(frequency), -1), 2)) * self.height()

    def rect_of(self, box: Box) -> QRectF:
        top_left = QPointF(self.x_of(box.start), self.y_of(box.high))
        return QRectF(top_left, QPointF(self.x_of(box.stop), self.y_of(box.low)))

    def request_image(self) -> None:
        app, recording, choices = self._app, self._app.recording, self._display.choices
        if recording is None or not self.isVisible():
            return
        shown, layer = self._display.shown_for(app), None
        signal: Audio = recording
        plain, tint = theme.colour("plain"), None
        if isinstance(shown, int):
            version = required(app.version)
            signal, plain = version.stem(shown), theme.ink(version.source(shown).colour)
        else:
            tint = tinting(app, self._mix, shown)
        if isinstance(shown, str):
            fit = required(required(app.fitted).fit)
            layer = fit.result, shown, fit.basis.start_seconds
        if channels := tuple(c for c in choices.channels if c < recording.channels):
            whole = signal
            signal = shared((whole, channels), lambda: PickedChannels(whole, channels))
        columns, rows = self.pixels(self.width()), self.pixels(self.height())
        shrink = max((columns * rows / _MOST_PIXELS) ** 0.5, 1)
        columns, rows = round(columns / shrink), round(rows / shrink)
        colours = theme.rgb(theme.colour("plot")), theme.rgb(plain)
        style = choices.window_ms, choices.range_db, *colours, tint
        part_of = None if signal is recording else recording
        request = RenderRequest(signal, self.timeline.view, columns, rows, *style, layer, part_of)
        self._render_thread.request(request)

    def _follow_playback(self) -> None:
        if (heard := (self._mix.hearing, self._mix.auditioned)) != self._heard:
            self._heard = heard
            self.request_image()

    def draw(self, painter: QPainter) -> None:
        image, view = self._render_thread.image, self.timeline.view
        old = image.request.view if image else view
        covers_time = old.start <= view.start and view.stop <= old.stop
        covers_all = covers_time and old.bottom <= view.bottom and view.top <= old.top
        for each in (None if covers_all else self._render_thread.backdrop, image):
            if each and each.request.recording is self._app.recording:
                draw_spectrogram(self, painter, each)

    def draw_overlay(self, painter: QPainter) -> None:
        for overlay in self.overlays:
            painter.save()
            overlay.draw(painter)
            painter.restore()
        super().draw_overlay(painter)

    def _components_under(self, point: QPointF) -> list[tuple[int, float]]:
        version, step = self._app.version, self._app.grouped
        if version is None or step is None or self._app.preview:
            return []
        low, high = self.frequency_at(point.y() + 3), self.frequency_at(point.y() - 3)
        return components_at(version.flow.components[step.id], self.time_at(point.x()), low, high)

    def clicked(self, event: QMouseEvent) -> None:
        picking = self._display.choices.tool == Tool.PICK
        if picking or not self._mix.auditioning:
            behind = self._components_under(event.position())
            picked = {k for k, share in behind if share >= _PICKED_SHARE * behind[0][1]}
            adding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            self._app.choose(picked | self._app.chosen if event.modifiers() & adding else picked)
        if not picking:
            super().clicked(event)

    def _readout(self, point: QPointF) -> str:
        seconds, hz = self.time_at(point.x()), self.frequency_at(point.y())
        parts = [clock_text(seconds), frequency_text(float(f"{hz:.4g}"))]
        if hz >= 16:
            parts[1] += f" ({note_name(hz)})"
        image = self._render_thread.image
        if image and image.request.view == self.timeline.view:
            rows, columns = image.decibels.shape
            row = min(int((1 - point.y() / self.height()) * rows), rows - 1)
            level = image.decibels[row, int(point.x() / self.width() * columns)]
            parts.append(f"{level:.0f} dB".replace("-", "−"))
        step = self._app.grouped
        if step and (behind := self._components_under(point)):
            leader = behind[0][0]
            name = self._app.source_of(leader).name
            parts.append(f"mostly component {step.numbers[leader]}, {name}")
        return "     ".join(parts)

    def _overlays_take(self, event: QMouseEvent) -> bool:
        return any(overlay.handle(event) for overlay in self.overlays)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._overlays_take(event):
            super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._overlays_take(event):
            super().mouseReleaseEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._overlays_take(event):
            super().mouseMoveEvent(event)
        if 0 <= event.position().x() < self.width() and 0 <= event.position().y() < self.height():
            self.pointed.emit(self._readout(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")
        self.update()

    def wheeled(self, event: QWheelEvent) -> None:
        """Scrolls frequency, or with Alt zooms it."""
        view, up = self.timeline.view, 1 - event.position().y() / self.height()
        if event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.timeline.look_at(view.zoomed_in_frequency(ZOOM_PER_NOTCH ** notches(event), up))
        else:
            self.timeline.look_at(
                view.zoomed_in_frequency(1, up, SCROLL_PER_NOTCH * notches(event))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.request_image()
        self.reshaped.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.request_image()

    def restyled(self) -> None:
        super().restyled()
        self.request_image()
