"""A lesson's page as a movie: its animation, if it has one, and the playhead of its sound."""

from bisect import bisect_right
from collections.abc import Generator
from dataclasses import replace
from functools import partial

from workbench.core.errors import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.display.figures import AudioClip
from workbench.gui.videos.movie import ChartMovie, PaintStill
from workbench.lessons.computing import last_value
from workbench.lessons.experiment import Experiment, LessonOutput

_SECONDS_EACH = 0.1


def has_movie(experiment: Experiment, output: LessonOutput) -> bool:
    return not output.is_error and bool(experiment.animated_control or output.sounds)


class LessonMovie(ChartMovie):
    """A control in seconds keeps step with the sound. Any other is spread over it."""

    def __init__(self, title: str, experiment: Experiment, sound: AudioClip | None) -> None:
        super().__init__()
        self._title, self._scenes, self._starts = title, [experiment], [0.0]
        self.sound = ArraySignal(sound.samples, sound.rate) if sound else None
        self.seconds = self.sound.seconds if self.sound else 0
        for control in experiment.controls():
            if control.name == experiment.animated_control:
                stops = list(control.choices or ())
                self._scenes = [replace(experiment, **{control.name: stop}) for stop in stops]
                if control.unit == "s" and self.sound:
                    self._starts = stops
                else:
                    each = self.spread(len(stops), _SECONDS_EACH)
                    self._starts = [n * each for n in range(len(stops))]

    def scene_at(self, seconds: float) -> int:
        return max(bisect_right(self._starts, seconds + 1e-6) - 1, 0)

    def prepare(self, scene: int) -> Generator[None, None, PaintStill]:
        output = yield from last_value(self._scenes[scene].outputs())
        if output.is_error:
            raise WorkbenchError(output.finding)
        return partial(self.still, output.layout, self._title, output.finding)
