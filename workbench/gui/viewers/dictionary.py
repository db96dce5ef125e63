"""The dictionary: each atom's spectrum, upright on the spectrogram's frequency axis."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QWheelEvent

from workbench.core.arrays import Floats
from workbench.display.lanes import Lane
from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.component_mouse import PlainComponentMouse
from workbench.gui.viewers.lane_model import LaneModel
from workbench.gui.viewers.spectrogram import SpectrogramViewer
from workbench.gui.viewers.viewer import Viewer, notches
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, draw_coverage, draw_text

_PATCH_WIDTH = 44


class DictionaryViewer(Viewer):
    def __init__(
        self, app: AppState, playback: MixPlayback, model: LaneModel, beside: SpectrogramViewer
    ):
        help = "Each component's spectrum. Click to select, double-click to hear."
        super().__init__("Dictionary", help)
        self._app, self._model, self._beside = app, model, beside
        PlainComponentMouse(self, app, playback, model.groups, self._group_at)
        self.setMinimumWidth(130)
        for signal in (model.changed, app.timeline.frequencies_changed, beside.reshaped):
            signal.connect(self.invalidate)

    def _room(self) -> int:
        lanes = self._model.lanes
        if lanes and lanes.factors.atoms.ndim == 3:
            return max(self.width() // _PATCH_WIDTH, 1)
        digits = "0" * max((len(lane.number) for lane in self._model.all), default=1)
        return self.width() // max(self.fontMetrics().horizontalAdvance(digits) + 4, 15)

    def _columns(self) -> list[tuple[Lane, QRectF]]:
        lanes = self._model.visible(self._room())
        width = min(self.width() // max(len(lanes), 1), 90)
        top = self.height() - self._beside.height()
        return [
            (lane, QRectF(index * width, top, width - 1, self._beside.height()))
            for index, lane in enumerate(lanes)
        ]

    def draw(self, painter: QPainter) -> None:
        model, columns = self._model, self._columns()
        if not model.lanes:
            return
        model.dictionary_room = self._room()
        line = painter.fontMetrics().height() + 8
        bands = self._app.timeline.view.bands(self.pixels(self._beside.height()))
        spectra = model.lanes.spectra([lane for lane, _ in columns], bands)
        signed = bool(model.lanes.factors.atoms.min() < 0)
        for (lane, box), spectrum in zip(columns, spectra, strict=True):
            head = QRectF(box.left(), box.top() - line, box.width(), line)
            if model.is_chosen(lane):
                painter.fillRect(box.united(head), theme.colour("chosen"))
            else:
                painter.fillRect(box, theme.colour("plot"))
            draw_text(painter, head, lane.number, model.colour(lane), CENTRED)
            self._draw_spectrum(painter, box, spectrum[::-1], lane, signed)
        font = theme.font(theme.SMALL)
        font.setBold(True)
        painter.setFont(font)
        heading = "DICTIONARY"
        if len(columns) < len(model.all):
            count = f"{len(columns)} of {len(model.all)}"
            fits = painter.fontMetrics().horizontalAdvance(f"{heading}   {count}") <= self.width()
            heading += f"   {count}" if fits else f"\n{count}"
        factors = model.lanes.factors
        if factors.atoms.ndim == 3:
            milliseconds = 1000 * factors.atoms.shape[2] * factors.frame_seconds
            heading += f"\npatches of {milliseconds:.0f} ms"
        room = max(44, painter.fontMetrics().size(0, heading).height())
        draw_text(painter, QRectF(0, 0, self.width(), room), heading)

    def _draw_spectrum(
        self, painter: QPainter, box: QRectF, spectrum: Floats, lane: Lane, signed: bool
    ) -> None:
        colour = self._model.colour(lane)
        if spectrum.shape[1] > 1:  # a time-frequency patch
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            draw_coverage(painter, box, (255 * np.abs(spectrum) ** 0.8).astype(np.uint8), colour)
        else:
            self._model.draw_curve(painter, box, lane, spectrum[:, 0], signed, upright=True)

    def _group_at(self, point: QPointF) -> frozenset[int]:
        x = point.x()
        found = (lane for lane, box in self._columns() if box.left() <= x <= box.right() + 1)
        return next((lane.components for lane in found), frozenset())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._model.scroll_by(-2 * notches(event), self._room())
