"""The replay of a fit's iterations as a movie: its factors, or its stereo scatter."""

import math
from collections.abc import Generator
from dataclasses import replace
from functools import partial

import shiboken6
from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter

from workbench.core.signal import Excerpt
from workbench.display.replay_figures import ReplayFigures
from workbench.document.mixdown import Remix
from workbench.document.playback import headroom_db
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.state import required
from workbench.gui.charts.style import pixel_font
from workbench.gui.unmixing.scatter_view import ScatterFrame, ScatterView
from workbench.gui.videos.movie import ChartMovie, Movie, PaintStill, Still, blank_frame
from workbench.methods.pictures import Cost, Replay

_SECONDS_EACH, _SCATTER_SECONDS_EACH = 0.18, 0.5


def hear_remix(movie: Movie, version: Version, span: tuple[int, int]) -> None:
    """Give the movie a span of the version as its mixer plays it."""
    movie.sound, movie.gain = Excerpt(Remix(version), *span), 10 ** (-headroom_db(version) / 20)


class FactorsMovie(ChartMovie):
    def __init__(self, version: Version, step: Step) -> None:
        super().__init__()
        fit = required(step.fit)
        self._replay, (first, last) = required(fit.result.pictures.get(Replay)), fit.basis.span
        start, stop = (first + round(end * version.recording.rate) for end in self._replay.span)
        hear_remix(self, version, (start, min(stop, last)))
        self._title = f"{version.recording.title}: {step.title}"
        colours = [version.source_of(step, k).colour for k in range(fit.result.components)]
        cost, seconds = fit.result.pictures.get(Cost), required(self.sound).seconds
        self._figures = ReplayFigures(self._replay, cost, seconds, colours, step.numbers)
        self._each = self.spread(len(self._replay.iterations), _SECONDS_EACH)

    def scene_at(self, seconds: float) -> int:
        return min(math.floor(seconds / self._each), len(self._replay.iterations) - 1)

    def prepare(self, scene: int) -> Generator[None, None, PaintStill]:
        yield
        iterations = self._replay.iterations
        caption = f"Iteration {iterations[scene]} of {iterations[-1]}. "
        caption += "The colours and the sound are those of the finished fit, as it is mixed."
        return partial(self.still, self._figures.at(scene), self._title, caption)


class ScatterMovie(Movie):
    def __init__(self, version: Version, step: Step, frame: ScatterFrame) -> None:
        hear_remix(self, version, required(step.fit).basis.span)
        self._title, self._frame = f"{version.recording.title}: {step.title}", frame
        self._each = self.spread(len(frame.scatter.stages), _SCATTER_SECONDS_EACH)
        self._view = ScatterView()
        self._view.setFont(pixel_font(18))
        self._view.resize(self.size - QSize(0, 96))

    def scene_at(self, seconds: float) -> int:
        return min(math.floor(seconds / self._each), len(self._frame.scatter.stages) - 1)

    def prepare(self, scene: int) -> Generator[None, None, PaintStill]:
        yield
        return partial(self._still, scene)

    def _still(self, scene: int) -> Still:
        image = blank_frame(self.size, self._title, self._frame.scatter.stages[scene])
        self._view.show_frame(replace(self._frame, step=scene), turning=False)
        with QPainter(image) as painter:
            painter.translate(0, 48)
            self._view.draw_whole(painter)
        return Still.of(image)

    def close(self) -> None:
        shiboken6.delete(self._view)
