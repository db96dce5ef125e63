"""A replay as a series of scenes, and how it becomes a video file.

A movie owns all that it draws, so the user can go on working while it is made. Its scenes are
computed on a worker, and each is painted once on the window's thread. The worker then adds the
playhead to every frame, and encodes.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shiboken6
from PySide6.QtCore import QMarginsF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from workbench.audio.video.writer import FRAME_RATE, write_video
from workbench.core.arrays import Bytes
from workbench.core.errors import WorkbenchError, explained
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.display.figure_layout import Layout
from workbench.document.io.files import replacing
from workbench.gui.charts.page import ChartPage
from workbench.gui.charts.style import ChartStyle, pixel_font
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_text

SIZE = QSize(1280, 720)
MOST_SECONDS = 600
_LONGEST_SOUND = 30  # seconds; iterations are spread over the sound, up to this length
_HOLD = 1.0  # seconds for which the last iteration stays at least
_MARGINS = QMarginsF(16, 48, 16, 58)  # for the title above and the caption below


@dataclass(frozen=True)
class Still:
    """A painted scene. Each playhead is a box, with the sound's seconds at its two sides."""

    pixels: Bytes  # BGRA (height, width, 4)
    playheads: Sequence[tuple[QRectF, float, float]] = ()

    @classmethod
    def of(cls, image: QImage, playheads: Sequence[tuple[QRectF, float, float]] = ()) -> "Still":
        pixels = np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
        return cls(pixels, playheads)


PaintStill = Callable[[], Still]  # must be called on the window's thread


class Movie:
    """Create it, and `close` it, on the window's thread."""

    size = SIZE
    seconds: float
    sound: Signal | None = None
    gain = 1.0

    def scene_at(self, seconds: float) -> int:
        raise NotImplementedError

    def prepare(self, scene: int) -> Generator[None, None, PaintStill]:
        """Compute what the scene shows. This runs on the worker."""
        raise NotImplementedError

    def close(self) -> None:
        """Delete what belongs to Qt, which no worker may do."""

    def spread(self, scenes: int, seconds_each: float) -> float:
        """Set the length for scenes that are not tied to the sound. Returns each one's time."""
        sound_seconds = min(self.sound.seconds, _LONGEST_SOUND) if self.sound else 0
        self.seconds = max(scenes * seconds_each + _HOLD, sound_seconds)
        return (self.seconds - _HOLD) / scenes


def blank_frame(size: QSize, title: str, caption: str = "") -> QImage:
    image = QImage(size, QImage.Format.Format_RGB32)
    image.fill(theme.colour("canvas"))
    inner = image.rect().adjusted(16, 8, -16, -6)
    with QPainter(image) as painter:
        painter.setFont(pixel_font(20))
        draw_text(
            painter, QRect(inner.topLeft(), QSize(inner.width(), 32)), title, "text", elide=True
        )
        painter.setFont(pixel_font(16))
        painter.drawText(inner, Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, caption)
    return image


class ChartMovie(Movie):
    """A movie whose scenes are figures."""

    def __init__(self) -> None:
        self._page = ChartPage()

    def still(self, layout: Layout, title: str, caption: str = "") -> Still:
        image = blank_frame(self.size, title, caption)
        self._page.arrange(layout, self.size, _MARGINS, ChartStyle(pixel_font(14), 1))
        with QPainter(image) as painter:
            self._page.paint_on(painter)
        axes = ((plot.area, plot.figure.x) for plot in self._page.plots)
        return Still.of(image, [(QRectF(a), *x.limits) for a, x in axes if x.playhead and x.limits])

    def close(self) -> None:
        shiboken6.delete(self._page)


def save_movie(
    movie: Movie, path: Path, on_window: Callable[[PaintStill], Generator[None, None, Still]]
) -> Steps[Path]:
    """`on_window` has a scene painted. The file appears only once it is whole."""
    frames, size = math.ceil(movie.seconds * FRAME_RATE), (movie.size.width(), movie.size.height())
    ink = theme.rgb(theme.colour("text"))[::-1]
    loop = movie.sound.seconds if movie.sound else movie.seconds

    def pictures() -> Iterator[Bytes | None]:
        shown = None
        for seconds in (np.arange(frames) / FRAME_RATE).tolist():
            if (scene := movie.scene_at(seconds)) != shown:
                shown, still = scene, (yield from on_window((yield from movie.prepare(scene))))
            pixels = still.pixels.copy()
            for box, start, stop in still.playheads:
                across = (seconds % loop - start) / (stop - start)
                if movie.sound and 0 <= across <= 1:
                    x = round(box.left() + across * (box.width() - 2))
                    pixels[round(box.top()) : round(box.bottom()), x : x + 2, :3] = ink
            yield pixels

    with explained(f"Cannot save {path}"), replacing(path) as file:
        yield from write_video(file, size, frames, pictures(), movie.sound, movie.gain)
    return path


def painted_at_once(paint: PaintStill) -> Generator[None, None, Still]:
    """For `save_movie` where there is no worker, as on the command line."""
    yield
    return paint()


def require_short(seconds: float) -> None:
    if seconds > MOST_SECONDS:
        raise WorkbenchError(
            f"A video lasts {MOST_SECONDS // 60} minutes at most. Select a part, or zoom in."
        )
