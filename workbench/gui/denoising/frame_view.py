"""One frame of an online method: the activations up to it, the buffer, and one atom's history."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from workbench.core.arrays import Bytes, Floats
from workbench.display.glyphs import on_rows
from workbench.gui.denoising.painting import draw_glowing, draw_heading, frequency_view
from workbench.gui.viewers.axes import draw_frequency_labels, frequency_axis_width
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, draw_text
from workbench.methods.denoising.pictures import FrameDetails

_GAP = 10


class FrameView(Viewer):
    def __init__(self) -> None:
        super().__init__(
            "Frame by frame",
            "Time runs to the right in each picture, and ends at this frame. Activations: the "
            "target's atoms above the noise's. Buffer: the frames that the atoms must go on "
            "explaining. Click an atom above to see its history.",
        )
        self.details: FrameDetails | None = None
        self._colours = "", ""
        self.setMinimumHeight(80)

    def show_details(self, details: FrameDetails, colours: tuple[str, str]) -> None:
        self.details, self._colours = details, colours
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        if (details := self.details) is None:
            return
        line = painter.fontMetrics().height() + 6
        plot = QRectF(self.rect()).adjusted(frequency_axis_width(self.fontMetrics()), line, 0, 0)
        target, noise = map(theme.ink, self._colours)
        grey, frame = theme.colour("dim"), details.frame
        held = f"{len(details.buffer)} of {details.buffer_frames} frames"
        held += ", with this one" * details.learned
        headings = [
            (f"Atom {details.atom + 1}", target, "as it has learned"),
            *[("Buffer", grey, held)] * bool(details.buffer_frames),
            ("Activations", grey, f"up to frame {frame}"),
        ]
        width = (plot.width() + _GAP) // len(headings)
        boxes = [
            QRectF(plot.left() + n * width, plot.top(), width - _GAP, plot.height())
            for n in range(len(headings))
        ]
        for box, heading in zip(boxes, headings, strict=True):
            draw_heading(painter, QRectF(box.left(), 0, box.width(), line), *heading)
            painter.fillRect(box, theme.colour("plot"))
        view = frequency_view(details.frequencies)
        draw_frequency_labels(painter, plot, view, spacing=1.25, top=plot.top())
        edges = view.bands(self.pixels(plot.height()))
        _draw_spectra(painter, boxes[0], details.history, details.frequencies, edges, target)
        if details.buffer_frames:
            self._draw_buffer(painter, boxes[1], details, edges)
        upper = boxes[-1].adjusted(0, 0, 0, -plot.height() // 2)
        lower = boxes[-1].adjusted(0, upper.height() + 1, 0, 0)
        draw_glowing(painter, upper, details.target_activations.T, target)
        draw_glowing(painter, lower, details.noise_activations.T, noise)

    def _draw_buffer(
        self, painter: QPainter, box: QRectF, details: FrameDetails, edges: Floats
    ) -> None:
        if not details.buffer.shape[1]:
            draw_text(painter, box, "Run it again to see it.", "dim", CENTRED)
        elif len(details.buffer):
            empty = box.width() * (1 - len(details.buffer) / details.buffer_frames)
            spectra = details.buffer, details.buffer_frequencies
            _draw_spectra(
                painter, box.adjusted(empty, 0, 0, 0), *spectra, edges, theme.colour("dim")
            )


def _draw_spectra(
    painter: QPainter, box: QRectF, shades: Bytes, frequencies: Floats, edges: Floats, ink: QColor
) -> None:
    """`shades` is (columns, frequencies)."""
    rows = on_rows(shades.T, frequencies, edges)
    draw_glowing(painter, box, (255 * rows * rows).astype(np.uint8), ink)
