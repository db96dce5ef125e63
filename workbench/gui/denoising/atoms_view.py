"""The target's atoms as they learn, beside the noise's frozen atoms. Active atoms light up."""

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from workbench.core.arrays import Bytes, Floats
from workbench.display.glyphs import lit, shapes
from workbench.display.view import View
from workbench.gui.app.state import required
from workbench.gui.denoising.painting import draw_glowing, draw_heading, frequency_view
from workbench.gui.viewers.axes import draw_frequency_labels, frequency_axis_width
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import CENTRED, draw_area, draw_text, is_vector
from workbench.methods.denoising.pictures import AtomSnapshot

_GAP = 10
_TARGET_SHARE = 0.58
_BAR = 3


class AtomsView(Viewer):
    clicked = Signal(int)  # one of the target's atoms

    def __init__(self) -> None:
        super().__init__(
            "Dictionary as it learns",
            "Each shape is one spectrum, or atom: wide where it is strong, over 50 dB. It "
            "lights up while the sound is using it.",
        )
        self.moment: AtomSnapshot | None = None
        self.marked: int | None = None  # one of the target's atoms, which gets a frame
        self._columns = QRectF()  # of the target's atoms
        self._colours, self._state = ("", ""), ""
        self._shapes: dict[str, tuple[object, Floats]] = {}
        self.setMinimumHeight(130)

    def show_atoms(self, moment: AtomSnapshot | None, colours: tuple[str, str], state: str) -> None:
        """`state` says in a few words what the target's atoms are doing."""
        self.moment, self._colours, self._state = moment, colours, state
        self.invalidate()

    def draw(self, painter: QPainter) -> None:
        moment, line = self.moment, painter.fontMetrics().height() + 6
        plot = QRectF(self.rect()).adjusted(
            frequency_axis_width(self.fontMetrics()), line, 0, -_BAR - 3
        )
        if moment is None:
            painter.fillRect(plot, theme.colour("plot"))
            draw_text(painter, plot, self._state, "dim", CENTRED)
            return
        view = frequency_view(moment.frequencies)
        draw_frequency_labels(painter, plot, view, spacing=1.25, top=plot.top())
        # Each column is a whole number of pixels wide, so that all shapes look alike.
        noise_width = max(int((plot.width() - _GAP) * (1 - _TARGET_SHARE) / len(moment.noise)), 2)
        noise_box = plot.adjusted(plot.width() - noise_width * len(moment.noise), 0, 0, 0)
        target_box = plot.adjusted(0, 0, -noise_box.width() - _GAP, 0)
        target, noise = (theme.ink(colour) for colour in self._colours)

        for box, name, colour, detail in (
            (target_box, "Target", target, f"{len(moment.target)} atoms, {self._state}"),
            (noise_box, "Noise", noise, f"{len(moment.noise)} atoms, frozen"),
        ):
            draw_heading(painter, QRectF(box.left(), 0, box.width(), line), name, colour, detail)
        bodies = self._shaped("target", moment.target, target_box, view)
        box = self._columns = self._draw_atoms(
            painter, target_box, bodies, moment.target_levels, target
        )
        if self.marked is not None:
            width = box.width() / len(moment.target)
            painter.setPen(theme.faded(target, 0.6))
            painter.drawRect(
                QRectF(box.left() + self.marked * width, box.top(), width - 1, box.height() - 1)
            )
        bodies = self._shaped("noise", moment.noise, noise_box, view)
        self._draw_atoms(painter, noise_box, bodies, moment.noise_levels, noise)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.moment and self._columns.contains(event.position()):
            across = (event.position().x() - self._columns.left()) / self._columns.width()
            count = len(self.moment.target)
            self.clicked.emit(min(int(across * count), count - 1))

    def _shaped(self, key: str, atoms: Bytes, box: QRectF, view: View) -> Floats:
        """The atoms' shapes. They are cached, since most frames change only the brightness."""
        rows, width = self.pixels(box.height()), max(self.pixels(box.width()) // len(atoms), 1)
        made_from = atoms.tobytes(), rows, width, view
        if key not in self._shapes or self._shapes[key][0] != made_from:
            frequencies = required(self.moment).frequencies
            self._shapes[key] = made_from, shapes(atoms, frequencies, view.bands(rows), width)
        return self._shapes[key][1]

    def _draw_atoms(
        self, painter: QPainter, box: QRectF, bodies: Floats, levels: Bytes, colour: QColor
    ) -> QRectF:
        """Returns the part of `box` that the columns fill."""
        painter.fillRect(box, theme.colour("plot"))
        column = bodies.shape[2] / self.devicePixelRatioF()
        spare = (box.width() - column * len(levels)) // 2
        box = QRectF(box.left() + spare, box.top(), column * len(levels), box.height())
        if is_vector(painter):
            for index, half in enumerate(bodies.mean(axis=2).T / 2):
                own = QRectF(box.left() + index * column, box.top(), column, box.height())
                ink = theme.faded(colour, 0.33 + 0.67 * min(levels[index] / 170, 1))
                draw_area(painter, own, 0.5 - half, 0.5 + half, ink, upright=True)
        else:
            draw_glowing(painter, box, lit(bodies, levels), colour)
        for index in np.flatnonzero(levels > 12).tolist():
            length = max((column - 2) * levels[index] / 255, 1)
            left = box.left() + (index + 0.5) * column - length / 2
            painter.fillRect(QRectF(left, box.bottom() + 3, length, _BAR), colour)
        return box
