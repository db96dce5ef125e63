"""Finding where each channel is clipped, and rebuilding its peaks."""

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.repair import clipping, declipping, shrinkage
from workbench.core.repair.clip_levels import ClippedPassage
from workbench.core.repair.flat_tops import SIGNS, cell_size
from workbench.core.repair.low_cuts import BeforeLowCut, LowCut, fill_before_low_cut
from workbench.core.repair.patches import NO_PATCHES, Filler, Patched, Patches, fill, join_patches
from workbench.core.repair.runs import in_order, merged, touching_in_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.methods.hints import ClipLevel
from workbench.methods.method import staged
from workbench.methods.repair.pictures import ClipHistogram
from workbench.methods.repair.repairer import FindSteps, Repairer
from workbench.methods.repair.result import Found

_BRIDGED_CELLS = 100  # a level is drawn across gaps of up to about two seconds


class Declipper(Repairer):
    why_nothing_found = "no channel has flat tops or a level at which its peaks stop"
    _LONGEST_SECONDS = 0.1
    _WARNING_PEAK = 4  # times full scale, or the input's peak if that is higher

    @property
    def _set_levels(self) -> list[ClipLevel]:
        return [hint for hint in self.job.hints if isinstance(hint, ClipLevel)]

    @property
    def key(self) -> str:
        return f"{super().key} {self._set_levels}"

    def find(self, earlier: Found) -> FindSteps:
        signal, given = self.job.signal, self._given_levels()
        survey = yield from staged(clipping.survey(signal), "Finding the levels", 0, 0.05)
        steps = clipping.histogram(signal, survey)
        counts = yield from staged(steps, "Finding the levels", 0.05, 0.06)
        passages = [p for p in survey.clipped if (p.channel, p.side) not in given]
        passages += [
            clipping.passage_at_level(signal, survey, counts, channel, value)
            for (channel, _), value in given.items()
        ]
        if given:
            self.why_nothing_found = "no peak is clipped at the levels that are set"
        reusable = earlier.patches if earlier.key.startswith(super().key) else NO_PATCHES
        rebuilding = self._rebuild(passages, survey, reusable)
        patches = yield from staged(rebuilding, "Declipping", 0.06, 0.9)
        if patches.peak > self._WARNING_PEAK * max(survey.peak, 1):
            self.notices.append(
                f"The restored peaks reach {patches.peak:.1f} times full scale "
                f"({20 * np.log10(patches.peak):+.1f} dBFS). Clipping this heavy leaves much to "
                "guess: lower the level before playing the stems elsewhere, and check them by ear."
            )
        if left := [p.cells for p in survey.waveforms if (p.channel, p.side) not in given]:
            cells = np.unique(np.concatenate(left))[:, None] + (0, 1)
            where = self.times_text(merged(cells, _BRIDGED_CELLS) * cell_size(signal.rate))
            self.notices.append(
                f"Flat tops stayed unchanged {where}: they look like the sound's own, as in a "
                "square wave, or nearly every sample is clipped. Set the levels or mark a span to "
                "have them rebuilt."
            )
        histogram = _histogram(counts, survey.peak, passages, cell_size(signal.rate))
        for key, value in given.items():
            histogram.levels[key] = value
        return Found(self.key, patches, histogram)

    def _given_levels(self) -> dict[tuple[int, int], float]:
        """By channel and side. Each holds for its whole channel, in place of what is found."""
        channels, settings = range(self.job.signal.channels), self.job.parameters
        given = [(c, value) for c in channels for value in (settings.lower, settings.upper)]
        given += [(hint.channel, hint.value) for hint in self._set_levels]
        return {(c, int(value > 0)): value for c, value in given if value and c in channels}

    def _rebuild(
        self, passages: list[ClippedPassage], survey: clipping.Survey, earlier: Patches
    ) -> Steps[Patches]:
        signal, allocate, context = self.job.signal, self.job.allocate, shrinkage.CONTEXT_SECONDS
        groups: dict[LowCut | None, list[ClippedPassage]] = {}
        for passage in passages:
            groups.setdefault(passage.low_cut, []).append(passage)
        parts = []
        for index, (low_cut, own) in enumerate(groups.items()):
            begun, marked, done = (index + np.array([0, 0.05, 1])) / len(groups)
            source = BeforeLowCut(signal, low_cut) if low_cut else signal
            marking = clipping.clipped_runs(source, own, None if low_cut else survey.tops)
            runs, clicks = yield from portion(marking, begun, marked)
            runs, filler = self._short_runs(runs), self._filler()
            if low_cut:
                steps = fill_before_low_cut(signal, low_cut, runs, filler, context, allocate)
            else:
                steps = fill(Patched(signal, clicks), runs, filler, context, allocate, earlier)
            parts.append((yield from portion(steps, marked, done)))
        return join_patches(parts, allocate)

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        """A marked span is clipped at levels of its own."""
        tables = []
        for start, stop in self.marked.tolist():
            for piece in spans(start, stop, 60 * signal.rate):
                tables.append(clipping.topmost_runs(self.job.signal, *piece))
                yield 0
        runs = in_order(tables)
        runs = self._short_runs(runs[~touching_in_channel(runs, found.patches.runs)])
        context, allocate = shrinkage.CONTEXT_SECONDS, self.job.allocate
        return (yield from fill(signal, runs, self._filler(), context, allocate, earlier))

    def _short_runs(self, runs: Integers) -> Integers:
        return self.no_longer_than(runs, self._LONGEST_SECONDS, "flat for too long to rebuild")

    def _filler(self) -> Filler:
        rate, settings = self.job.signal.rate, self.job.parameters
        too_severe = (
            "Where nearly every sample is clipped, as in a square wave, too little is left to "
            "rebuild from. Those parts stayed unchanged."
        )

        def filler(samples: Floats, damage: Integers) -> Steps[Floats]:
            if declipping.severity(damage, rate) > declipping.MAX_SEVERITY:
                if too_severe not in self.notices:
                    self.notices.append(too_severe)
                return samples
            centred = samples - declipping.dc_offset(samples, rate)
            if settings.model == "omp":
                from workbench.core.repair.omp import fill_by_omp  # its solver is slow to load

                steps = fill_by_omp(centred, damage, rate)
            else:
                steps = shrinkage.fill_clipped(
                    centred, damage, rate, shrinkage.EFFORTS[settings.quality]
                )
            filled = samples + ((yield from steps) - centred)
            if settings.model != "omp":  # which stays as published
                declipping.limit_to_ramps(filled, samples, damage)
            return filled

        return filler


def _histogram(
    counts: Integers, peak: float, passages: list[ClippedPassage], size: int
) -> ClipHistogram:
    """With, on each side, the level at which most is clipped; and the lines of all levels."""
    levels = np.tile(np.array([-np.inf, np.inf], np.float32), (len(counts), 1))
    lines, seen = [np.zeros((0, 7))], dict[tuple[int, int], list[Floats]]()
    for passage in passages:
        if not len(passage.cells):
            continue
        own = SIGNS[passage.side] * passage.levels
        seen.setdefault((passage.channel, passage.side), []).append(own)
        if passage.low_cut:  # the level only seems to drift, where the filter is undone
            own = np.full(len(own), np.median(own))
        hertz = passage.low_cut.hertz if passage.low_cut else 0
        for first, last in _straight_pieces(passage.cells, own).tolist():
            span = passage.cells[first] * size, (passage.cells[last] + 1) * size
            row = *span, passage.channel, passage.side, own[first], own[last], hertz
            lines.append(np.array([row]))
    for key, values in seen.items():
        levels[key] = np.quantile(np.concatenate(values), 0.5, method="lower")
    return ClipHistogram(counts, peak, levels, np.concatenate(lines))


def _straight_pieces(cells: Integers, levels: Floats) -> Integers:
    """The first and last index of each line. A line ends at a gap, or after a change of 2%."""
    steps = np.round(50 * np.log(np.abs(levels) + 1e-30))
    gaps = np.diff(cells) > _BRIDGED_CELLS
    lasts = np.flatnonzero(np.r_[gaps | (np.diff(steps) != 0), True])
    firsts = np.r_[0, lasts[:-1] + 1]
    drifts = np.r_[np.diff(cells)[lasts[:-1]] <= 4, False] & (firsts == lasts)
    return np.column_stack([firsts, lasts + drifts])
