"""How each repair finds its damage and fills it."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.display.view import clock_text
from workbench.core.errors import WorkbenchError
from workbench.core.restoration import bands, clipping, holes, shrinkage
from workbench.core.restoration.click_removal import remove_clicks
from workbench.core.restoration.clicks import find_clicks
from workbench.core.restoration.dropouts import find_dropouts
from workbench.core.restoration.omp import fill_by_omp
from workbench.core.restoration.patches import NO_PATCHES, Patches, fill
from workbench.core.restoration.runs import (
    CHANNEL,
    NO_RUNS,
    START,
    in_order,
    lengths,
    merged,
    on_channel,
    touching,
    without,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.methods.hints import Box, ClipLevel, Example, Mark
from workbench.methods.method import Job, Progress, staged
from workbench.methods.repair_pictures import ClipHistogram
from workbench.methods.repairs import (
    REMOVED,
    DeclickParameters,
    DeclipParameters,
    ExtendBandParameters,
    FillGapsParameters,
)
from workbench.methods.results.repair import Found

_MOST_PLACES = 5  # named in a notice
_LOWEST_SET_CUTOFF = 500
_FULL_BAND_RATE = 44_100  # lower rates have no room for all of the treble

Finding = Generator[Progress, None, Found]


class Repairer(ABC):
    nothing: str  # what to say of clean audio

    def __init__(self, job: Job[Any]) -> None:
        self.job = job
        self.notices: list[str] = []
        marks = [hint for hint in job.hints if isinstance(hint, Mark)]
        self.marked, self.spared = (
            self._spans([m for m in marks if ((m.source == REMOVED) != m.silent) == wanted])
            for wanted in (True, False)
        )

    def frames_of(self, hint: Mark | Box) -> tuple[int, int]:
        signal = self.job.signal
        start, stop = np.clip((hint.start, hint.stop), 0, signal.seconds) * signal.rate
        return round(start), round(stop)

    def _spans(self, marks: list[Mark]) -> Integers:
        table = np.array(sorted(map(self.frames_of, marks)), np.int64).reshape(-1, 2)
        return merged(table[lengths(table) > 0])

    @property
    def key(self) -> str:
        """Equal keys find the same."""
        return repr(self.job.parameters)

    @abstractmethod
    def find(self, earlier: Found) -> Finding:
        """Find and fill. `earlier` had another key, but may hold parts that are still right."""

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """Unless the method knows better, all of a marked span is lost."""
        runs = in_order([on_channel(self.marked, channel) for channel in range(signal.channels)])
        return self._fill_holes(signal, runs, earlier)

    def _fill_holes(
        self, signal: Signal, runs: Integers, earlier: Patches = NO_PATCHES
    ) -> Steps[Patches]:
        runs = self._up_to(runs, holes.LONGEST_SECONDS, "too long to fill")
        filler = partial(holes.fill_holes, rate=signal.rate)
        return fill(signal, runs, filler, holes.CONTEXT_SECONDS, self.job.allocate, earlier)

    def _up_to(self, runs: Integers, seconds: float, reason: str) -> Integers:
        rate = self.job.signal.rate
        long = lengths(runs) > round(seconds * rate)
        if len(left := merged(runs[long])):
            what = f"{len(left)} spans are" if len(left) > 1 else "One span is"
            places = ", ".join(clock_text(start / rate) for start in left[:_MOST_PLACES, START])
            more = " and later" if len(left) > _MOST_PLACES else ""
            self.notices.append(
                f"{what} {reason} and stayed unchanged, at {places}{more} from the start of what "
                f"was processed. The limit is {1000 * seconds:g} ms, and the longest lasts "
                f"{1000 * lengths(left).max() / rate:.0f} ms."
            )
        return runs[~long]


class _Declipper(Repairer):
    nothing = "no channel is clipped"
    _LONGEST_SECONDS = 0.1
    _STARTLING = 4  # times full scale, or the input's peak if that is higher

    @property
    def _set_levels(self) -> list[ClipLevel]:
        return [hint for hint in self.job.hints if isinstance(hint, ClipLevel)]

    @property
    def key(self) -> str:
        return f"{super().key} {self._set_levels}"

    def find(self, earlier: Found) -> Finding:
        signal, settings = self.job.signal, self.job.parameters
        survey = yield from staged(clipping.survey(signal), "Finding the levels", 0, 0.05)
        levels = survey.levels.copy()
        for side, value in enumerate((settings.lower, settings.upper)):
            if value:
                levels[:, side] = value
        for hint in self._set_levels:
            if hint.channel < signal.channels and hint.value:
                levels[hint.channel, int(hint.value > 0)] = hint.value
        steps = clipping.clipped_runs(signal, survey, levels)
        runs = yield from staged(steps, "Finding the peaks", 0.05, 0.1)
        reusable = earlier.patches if earlier.key.startswith(super().key) else NO_PATCHES
        capped = clipping.Capped(signal, survey.ceilings(levels))
        patches = yield from staged(self._rebuild(capped, runs, reusable), "Declipping", 0.1, 0.9)
        if patches.peak > self._STARTLING * max(survey.peak, 1):
            self.notices.append(
                f"The restored peaks reach {patches.peak:.1f} times full scale "
                f"({20 * np.log10(patches.peak):+.1f} dBFS). Clipping this heavy leaves much to "
                "guess: lower the level before playing the stems elsewhere, and check them by ear."
            )
        return Found(self.key, patches, ClipHistogram(survey.counts, survey.peak, levels))

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """A marked span is clipped at levels of its own."""
        tables = []
        for start, stop in self.marked.tolist():
            for piece in spans(start, stop, 60 * signal.rate):
                tables.append(clipping.topmost_runs(self.job.signal, *piece))
                yield 0
        runs, known = in_order(tables), found.patches.runs
        fresh = np.ones(len(runs), bool)
        for channel in np.unique(runs[:, CHANNEL]):
            own = runs[:, CHANNEL] == channel
            fresh[own] = ~touching(runs[own], known[known[:, CHANNEL] == channel])
        return (yield from self._rebuild(signal, runs[fresh], earlier))

    def _rebuild(self, signal: Signal, runs: Integers, earlier: Patches) -> Steps[Patches]:
        settings = self.job.parameters
        runs = self._up_to(runs, self._LONGEST_SECONDS, "flat for too long to rebuild")
        effort = shrinkage.EFFORTS[settings.quality]

        def filler(samples: Floats, damage: Integers) -> Steps[Floats]:
            if clipping.severity(damage, signal.rate) > clipping.HOPELESS:
                hopeless.append(damage)
                return samples
            if settings.model == "omp":
                return (yield from fill_by_omp(samples, damage, signal.rate))
            return (yield from shrinkage.fill_clipped(samples, damage, signal.rate, effort))

        hopeless: list[Integers] = []
        context = shrinkage.CONTEXT_SECONDS
        patches = yield from fill(signal, runs, filler, context, self.job.allocate, earlier)
        if hopeless:
            self.notices.append(
                "Where nearly every sample is clipped, as in a square wave, too little is left to "
                "rebuild from. Those parts stayed unchanged."
            )
        return patches


class _Declicker(Repairer):
    nothing = "no clicks stand out at this sensitivity"

    def find(self, earlier: Found) -> Finding:
        signal, sensitivity = self.job.signal, self.job.parameters.sensitivity
        runs = yield from staged(find_clicks(signal, sensitivity), "Finding clicks", 0, 0.5)
        remover = partial(remove_clicks, rate=signal.rate)
        steps = fill(signal, runs, remover, holes.CONTEXT_SECONDS, self.job.allocate)
        patches = yield from staged(steps, "Removing them", 0.5, 0.9)
        return Found(self.key, patches)


class _GapFiller(Repairer):
    nothing = "there are no dropouts, and silence is not one. Mark a span to have it filled"

    def find(self, earlier: Found) -> Finding:
        signal, settings, runs = self.job.signal, self.job.parameters, NO_RUNS
        if settings.find:
            steps = find_dropouts(signal, settings.shortest / 1000)
            runs = yield from staged(steps, "Finding dropouts", 0, 0.3)
        patches = yield from staged(self._fill_holes(signal, runs), "Filling", 0.3, 0.9)
        return Found(self.key, patches)


class _Extender(Repairer):
    """Marks say where the band is missing. The rest, if it has the band, is an example."""

    nothing = "the spectrum does not end early. Set the cut-off to extend it regardless"

    @property
    def _examples(self) -> list[Example]:
        return [hint for hint in self.job.hints if isinstance(hint, Example)]

    @property
    def key(self) -> str:
        examples = [(each.name, each.signal.frames) for each in self._examples]
        return f"{super().key} {examples} {self.marked.tolist()} {self.spared.tolist()}"

    def find(self, earlier: Found) -> Finding:
        signal, settings = self.job.signal, self.job.parameters
        if not settings.extend:
            return Found(self.key)
        highest = 0.47 * signal.rate
        if settings.cutoff and not _LOWEST_SET_CUTOFF <= settings.cutoff <= highest:
            raise WorkbenchError(
                f"At this sample rate the cut-off must be from {_LOWEST_SET_CUTOFF} to "
                f"{highest:.0f} Hz, not {settings.cutoff:g}. Use 0 to have it found."
            )
        whole = np.array([[0, signal.frames]])
        wanted = self.marked if len(self.marked) else whole
        lacking = without(wanted, self.spared)
        steps = bands.studied(signal, (lacking if len(lacking) else wanted).tolist())
        own = yield from staged(steps, "Finding the cut-off", 0, 0.1)
        cutoff = settings.cutoff or bands.find_cutoff(own, signal.rate)
        if cutoff is None and own.any() and signal.rate < _FULL_BAND_RATE:
            self.nothing = (
                f"the audio fills its band, which ends at {signal.rate / 2:g} Hz. Stems keep the "
                "input's sample rate, so resample the file to a higher one first, such as 48 kHz"
            )
        if cutoff is None or not own.any():
            return Found(self.key)

        takes = [(each.signal, [[0, each.signal.frames]]) for each in self._examples]
        examples = []
        for take, parts in [*takes, (signal, without(whole, lacking).tolist())]:
            frames = yield from staged(bands.studied(take, parts), "Reading examples", 0.1, 0.1)
            examples.append((frames, take.rate))
        extension = bands.Extension(cutoff, signal.rate, own)
        learned = yield from staged(extension.learn(examples), "Learning", 0.1, 0.2)
        if takes and not learned:
            self.notices.append(f"No example reaches well past {cutoff:.0f} Hz, so none was used.")
        band = yield from staged(extension.band(signal, self.job.allocate), "Extending", 0.2, 0.9)
        self.notices.append(f"The band above {cutoff:.0f} Hz is a plausible guess, not recovered.")
        return Found(self.key, band=band, band_spans=lacking)

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        if self.job.parameters.extend:
            return NO_PATCHES
        return (yield from super().fill_marked(signal, found, earlier))


_REPAIRERS: dict[type, type[Repairer]] = {
    DeclipParameters: _Declipper,
    DeclickParameters: _Declicker,
    FillGapsParameters: _GapFiller,
    ExtendBandParameters: _Extender,
}


def repairer_for(job: Job[Any]) -> Repairer:
    return _REPAIRERS[type(job.parameters)](job)
