"""A job's hints, organised for a factorization: its sources, and what is known about each."""

from functools import cached_property

import numpy as np

from workbench.core.arrays import Booleans, Integers
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.assignment import HintGrid, MoveLimits
from workbench.core.factorization.downsampling import choose_frames
from workbench.core.factorization.exemplars import TrainingExample
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft
from workbench.methods.factorization.example_frames import MOST_CELLS, PASSAGE, example_frames
from workbench.methods.factorization.family import NonNegativeParameters
from workbench.methods.hint_masks import ActivityMask, Clash, PaintMask
from workbench.methods.hints import Exemplar, Mark, Paint, Shape, hints_of
from workbench.methods.method import REST, Job
from workbench.methods.training_spectrogram import TrainingSpectrogram

_SOLO_SECONDS = 1.0
_AUDIBLE = 1e-3  # frames below this share of the mean level are not learned from
_MOST_NOTICES = 5


class HintSet:
    """`sources` holds the sources' ids. The core refers to a source by its index in that list."""

    def __init__(self, job: Job[NonNegativeParameters], stft: Stft) -> None:
        self._job, self._stft = job, stft
        self.hints = [hint for hint in job.hints if hint.reaches(job.signal)]
        self._hinted = {hint.source for hint in self.hints if hint.source is not None}
        self._exemplars = hints_of(self.hints, Exemplar)
        self.names: dict[int, str] = {}
        if job.previous:
            if self.hints and len(self._hinted.union(job.previous.owners)) == 1:
                self._hinted |= set(job.sources)  # a single source needs another to give sound to
            self.sources = sorted(self._hinted.union(job.previous.owners))
        else:
            self.sources = self._first_sources()
        margin = stft.size / 2 / job.signal.rate
        self._activity = ActivityMask(
            hints_of(self.hints, Mark), self.sources, job.signal.seconds, margin
        )
        self._paint = PaintMask(hints_of(self.hints, Paint), self.sources)

    def _first_sources(self) -> list[int]:
        """The sources that hints name, and as many others as the settings ask for."""
        job, settings = self._job, self._job.parameters
        named = {hint.source for hint in job.hints if hint.source is not None}
        if not named:
            return []
        sources = sorted(named.union(job.sources))
        for number in range(1, max(settings.sources, 2) - len(sources) + 1):
            sources.append(max(sources[-1], REST) + 1)
            self.names[sources[-1]] = "Other" if number == 1 else f"Other {number}"
        if settings.components < len(sources):
            raise WorkbenchError(
                f"{len(sources)} sources need at least as many components, not "
                f"{settings.components}. A few for each is a good start."
            )
        return sources

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The spans, in seconds, that marks and paint cover."""
        return [hint.extent for hint in hints_of(self.hints, Shape) if hint.source is not None]

    @property
    def changes_spectra(self) -> bool:
        """Whether the factors must be refitted. Paint only regroups them and corrects the masks."""
        earlier = self._job.previous.hints if self._job.previous else ()
        return any(not isinstance(hint, Paint) for hint in (*self.hints, *earlier))

    @property
    def has_lost_some(self) -> bool:
        """Whether a hint has been removed since the previous fit."""
        previous = self._job.previous
        return bool(previous and not set(previous.hints) <= set(self._job.hints))

    @property
    def with_example(self) -> list[int]:
        """The indices of the sources that have an example or a learned sound."""
        return [self.sources.index(hint.source) for hint in self._exemplars]

    @cached_property
    def notices(self) -> tuple[str, ...]:
        notices = [self._clash_text(clash) for clash in self._activity.clashes]
        if len(notices) > _MOST_NOTICES:
            notices[_MOST_NOTICES:] = [f"Marks clash in {len(notices) - _MOST_NOTICES} more spans."]
        for source in self._activity.never:
            notices.append(f"{self._name(source)} is marked as silent throughout, so it is empty.")
        if outside := len(self._job.hints) - len(self.hints):
            signal = self._job.signal
            notices.append(
                f"{'One hint lies' if outside == 1 else f'{outside} hints lie'} outside the "
                f"separated audio ({signal.seconds:.6g} s, up to {signal.rate / 2:g} Hz) and "
                "had no effect."
            )
        return tuple(notices)

    def _clash_text(self, clash: Clash) -> str:
        span = f"From {clash.start:.6g} to {clash.stop:.6g} s"
        if clash.source is None:
            return f"{span} every source is marked as silent, so the marks do not count there."
        name = self._name(clash.source)
        return f"{span} {name} is marked both as sounding and as silent. The later mark holds."

    def _name(self, source: int) -> str:
        return {**self.names, **self._job.sources}.get(source, "Rest")

    def indices_of(self, owners: tuple[int, ...]) -> Integers:
        return np.searchsorted(self.sources, owners)

    def ids_of(self, assignment: Integers) -> tuple[int, ...]:
        return tuple(self.sources[index] for index in assignment)

    def at(self, frames: Integers) -> HintGrid:
        """The marks and paint on these frames, whose numbers must ascend."""
        rate = self._job.signal.rate
        step = self._stft.hop / rate
        paint = self._paint.labels(frames * step, step, self._stft.frequencies(rate))
        return HintGrid(self._activity.allowed(frames * step), paint)

    def examples(
        self, training: TrainingSpectrogram, grid: HintGrid
    ) -> Steps[list[TrainingExample]]:
        """The examples, and the marked solos that are long enough to represent their source.

        Without a given example, solos are used only if every source has one. Otherwise what the run
        has already learned about the other sources is worth more.
        """
        examples = []
        for index, hint in enumerate(self._exemplars):
            share = index / len(self._exemplars), (index + 1) / len(self._exemplars)
            v = yield from portion(example_frames(hint, training), *share)
            examples.append(TrainingExample(self.sources.index(hint.source), v, bool(hint.signals)))
        given, levels = {example.source for example in examples}, training.v.mean(axis=0)
        solos = grid.allowed & (grid.allowed.sum(axis=0) == 1) & (levels > _AUDIBLE)
        long = solos.sum(axis=1) * self._stft.hop >= _SOLO_SECONDS * training.signal.rate
        if len(self.sources) > 1 and (given or long.all()):
            for source in np.flatnonzero(long).tolist():
                frames = np.flatnonzero(solos[source])
                frames = frames[
                    choose_frames(levels[None, frames], MOST_CELLS // len(training.v), PASSAGE)
                ]
                v = training.v.T[frames].T
                examples.append(TrainingExample(source, v / v.mean()))
        return examples

    def move_limits(self, assignment: Integers, share: float) -> MoveLimits:
        """Give each hinted source `share` of components / sources, and empty no other source."""
        fair = max(int(share * len(assignment) / len(self.sources)), 1)
        hinted, real = np.isin(self.sources, list(self._hinted)), np.not_equal(self.sources, REST)
        least = np.where(hinted | (self._job.previous is None), fair, real)
        return MoveLimits(self.movable(len(assignment)), real | hinted, least)

    def locked(self, components: int) -> Booleans:
        previous = self._job.previous
        return np.isin(range(components), list(previous.locked) if previous else [])

    def movable(self, components: int) -> Booleans:
        previous = self._job.previous
        held = previous.locked | previous.placed if previous else ()
        return ~np.isin(range(components), list(held))
