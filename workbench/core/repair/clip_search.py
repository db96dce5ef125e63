"""Searching a recording for its clipped passages.

There are three passes, each over what the earlier ones left unexplained. The first looks for flat
tops in every cell. The second samples a bounded number of places for tops that a later high-pass
filter (a low cut) has tilted. The third looks in the histogram of sample values for a level that
lossy coding has smeared.
"""

from dataclasses import replace

import numpy as np

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.repair import clip_levels, flat_tops
from workbench.core.repair.clip_levels import ClippedPassage
from workbench.core.repair.clip_shapes import is_waveform
from workbench.core.repair.clip_spikes import spike_level
from workbench.core.repair.flat_tops import EVIDENCE, SIGNS, TOP
from workbench.core.repair.low_cut_search import likely_low_cuts
from workbench.core.repair.low_cuts import BeforeLowCut, LowCut
from workbench.core.repair.runs import CHANNEL, START, lengths, merged, spans_of, touching
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion

_JUDGED_CELLS = 12  # of a passage, whose tops' shapes decide for all of it
_NEAR_CELLS = 50  # about a second
_BLOCK_CELLS = 8
_LOW_CUT_PLACES = 320
_MOST_LOW_CUTS = 4
_SAMPLED_CELLS = 256  # of a stretch: so many of its highest, and as many spread evenly
_MOST_FAILURES = 8  # stretches without a spike, after which the search for more ends
_LEAST_CROWDING = 0.6


class ClipSearch:
    """After `steps`, `clipped` holds the damaged passages.

    `waveforms` holds those whose flat tops belong to the sound, as in a square wave.
    """

    cells: Floats

    def __init__(self, signal: Signal) -> None:
        self._signal, self._size = signal, flat_tops.cell_size(signal.rate)
        self.clipped: list[ClippedPassage] = []
        self.waveforms: list[ClippedPassage] = []

    def steps(self) -> Steps[None]:
        self.cells = yield from portion(flat_tops.scan(self._signal), 0, 0.7)
        # Cells near flat tops that are accounted for, as (channels, 2, cells).
        self._explained = np.zeros(self.cells.shape[:3], bool)
        yield from portion(self._add_flat_tops(self.cells, None), 0.7, 0.7)
        for _ in range(_MOST_LOW_CUTS):
            if not (yield from portion(self._add_tilted_tops(), 0.7, 0.9)):
                break
        yield from portion(self._add_smeared_levels(), 0.9, 1)

    def _add_flat_tops(self, cells: Floats, low_cut: LowCut | None) -> Steps[int]:
        """Add the passages in a scan's `cells`, and return how many of them are clipped."""
        source = BeforeLowCut(self._signal, low_cut) if low_cut else self._signal
        before = len(self.clipped)
        for channel in range(len(cells)):
            passages = [
                passage
                for side in range(2)
                for passage in clip_levels.link_passages(cells, channel, side, self._size, low_cut)
                if not low_cut or self._explained[channel, side, passage.cells].mean() < 0.5
            ]
            verdicts = []
            for passage in passages:
                verdicts.append(self._is_waveform(source, passage))
                yield 0
            if low_cut:
                self._drop_superseded(
                    [p for p, natural in zip(passages, verdicts, strict=True) if not natural]
                )
            for passage, natural in zip(
                passages, _spread_waveform_votes(passages, verdicts), strict=True
            ):
                (self.waveforms if natural else self.clipped).append(passage)
                # Faint flat tops may be the few of a tilted or smeared level that stayed flat.
                evidence = cells[channel, passage.side, passage.cells, EVIDENCE]
                if natural or np.median(evidence) >= 8:
                    self._mark_explained(passage)
        return len(self.clipped) - before

    def _drop_superseded(self, tilted: list[ClippedPassage]) -> None:
        """Drop the passages that the `tilted` ones explain better."""
        for new in tilted:
            self.clipped = [
                old
                for old in self.clipped
                if old.channel != new.channel
                or old.low_cut == new.low_cut
                or not new.cells[0] - 2 <= np.median(old.cells) <= new.cells[-1] + 2
                or len(old.cells) > len(new.cells)
            ]

    def _mark_explained(self, passage: ClippedPassage) -> None:
        near = passage.cells[:, None] + (0, 1)
        for first, last in merged(near, 2 * _NEAR_CELLS).tolist():
            self._explained[passage.channel, passage.side, first:last] = True

    def _is_waveform(self, source: Signal, passage: ClippedPassage) -> bool:
        chosen = passage.cells[:: -(-len(passage.cells) // _JUDGED_CELLS)]
        around = merged((chosen[:, None] + (-2, 3)).clip(0) * self._size).clip(0, source.frames)
        pieces = []
        # Undoing a low cut takes seconds of audio for each read, so near pieces are read as one.
        for first, last in merged(around, 2 * source.rate if passage.low_cut else 0).tolist():
            series = SIGNS[passage.side] * source.read(first, last)[:, passage.channel]
            for start, stop in around[(first <= around[:, 0]) & (around[:, 0] < last)].tolist():
                x = series[start - first : stop - first]
                pieces.append((x, clip_levels.clipped_spans(x, start, passage.segments)[0] - start))
        return is_waveform(pieces, passage.smeared)

    def _add_tilted_tops(self) -> Steps[bool]:
        signal, size = self._signal, self._size
        extents = self.cells[..., TOP].sum(axis=1) * ~self._explained.any(axis=1)
        block = max(-(-extents.size // _LOW_CUT_PLACES), _BLOCK_CELLS)
        blocks = _in_blocks(extents, block)
        channels, indices = np.nonzero(blocks.max(axis=2))
        if not len(indices):
            return False
        starts = (indices * block + blocks[channels, indices].argmax(axis=1)) * size
        places = np.column_stack([starts, starts + size, channels])
        for low_cut, place in likely_low_cuts(signal, places):
            source = BeforeLowCut(signal, low_cut)
            start, stop = np.clip(place[START] + np.array([-1, 1]) * signal.rate, 0, signal.frames)
            if _is_coarsely_quantized(signal.read(int(start), int(stop))[:, place[CHANNEL]]):
                continue
            trial = yield from portion(flat_tops.scan(Excerpt(source, int(start), int(stop))), 0, 0)
            if any(
                clip_levels.link_passages(trial, place[CHANNEL], side, size) for side in range(2)
            ):
                cells = yield from flat_tops.scan(source)
                return bool((yield from portion(self._add_flat_tops(cells, low_cut), 1, 1)))
        return False

    def _add_smeared_levels(self) -> Steps[None]:
        stretches = [
            (crowding, channel, side, first, last)
            for channel in range(len(self.cells))
            for side in range(2)
            for crowding, first, last in _crowded_stretches(
                self.cells[channel, side, :, TOP],
                self.cells[channel, 1 - side, :, TOP],
                self._explained[channel, side],
            )
        ]
        failures = -2 * len(self.cells)  # each side is first tried as a whole
        for crowding, channel, side, first, last in sorted(stretches, reverse=True):
            if failures >= _MOST_FAILURES:
                break
            if crowding == np.inf or self._explained[channel, side, first:last].mean() < 0.5:
                failures += not self._add_histogram_spike(channel, side, first, last)
                yield max(failures / _MOST_FAILURES, 0)

    def _add_histogram_spike(self, channel: int, side: int, first: int, last: int) -> bool:
        tops, size = self.cells[channel, side, :, TOP], self._size
        free = first + np.flatnonzero(~self._explained[channel, side, first:last])
        if len(free) < min(_BLOCK_CELLS, last - first):
            return False
        most = max(_SAMPLED_CELLS // len(self.cells), 64)
        highest = free[np.argpartition(tops[free], -min(most, len(free)))[-most:]]
        sampled = np.union1d(highest, free[:: -(-len(free) // most)])
        pieces = (merged(sampled[:, None] + (0, 1)) * size).clip(0, self._signal.frames)
        x = np.concatenate([self._signal.read(*piece)[:, channel] for piece in pieces.tolist()])
        x *= SIGNS[side]
        # A slight offset is left in, so that a held value stays exactly what it was.
        offset = x.mean() if abs(x.mean()) > 0.2 * x.std() else np.float32(0)
        level = np.float32(spike_level(x - offset))
        if level == np.inf:
            return False
        clipped = x[x - offset >= level]
        threshold, median = float(clipped.min()), float(np.median(clipped))
        ceiling = (
            median + (median > threshold) * 0.02 * float(median - offset) + 4 * (median - threshold)
        )
        cells = free[(threshold <= tops[free]) & (tops[free] <= ceiling)]
        if not len(cells):
            return False
        limits = max(first - _BLOCK_CELLS, 0), min(last + _BLOCK_CELLS, len(tops))
        spans = clip_levels.spans_at_level(
            tops, (cells[0], cells[-1] + 1), limits, threshold, ceiling
        )
        # Between its louder parts, clean sound may stop at the level once or twice by chance.
        counts = np.diff(cells.searchsorted(spans))[:, 0]
        spans = spans[counts >= min(3, len(cells))]
        cells = cells[touching(cells[:, None] + (0, 1), spans)]
        if not len(cells):
            return False
        passage = clip_levels.steady_passage(channel, side, spans * size, threshold, ceiling, cells)
        passage = replace(passage, smeared=median > threshold)
        waveform_parts = [each for each in self.waveforms if each.channel == channel]
        verdicts = [self._is_waveform(self._signal, passage), *(True for _ in waveform_parts)]
        natural = _spread_waveform_votes([passage, *waveform_parts], verdicts)[0]
        (self.waveforms if natural else self.clipped).append(passage)
        self._mark_explained(passage)
        return not natural


def _is_coarsely_quantized(x: Floats) -> bool:
    """Whether the peaks have so few values, as at 8 bits, that some filter would make them flat."""
    values = np.unique(x[np.abs(x) > np.abs(x).max() / 2])
    return bool(np.diff(values).min(initial=np.inf) > np.ptp(x) / 1000)


def _spread_waveform_votes(passages: list[ClippedPassage], waveforms: list[bool]) -> list[bool]:
    """`waveforms`, but also true for a small passage among many cells of waveform.

    A few tops say little about their shape, and a synthesized tune has many such fragments.
    """
    waveform_parts = [p.cells for p, natural in zip(passages, waveforms, strict=True) if natural]
    cells = np.sort(np.concatenate([np.zeros(0, int), *waveform_parts]))
    verdicts = []
    for passage, natural in zip(passages, waveforms, strict=True):
        first, last = cells.searchsorted(passage.cells[[0, -1]] + (-_NEAR_CELLS, _NEAR_CELLS))
        near, count = cells[first:last], len(passage.cells)
        among = len(near) and near[0] < passage.cells[-1] and near[-1] > passage.cells[0]
        verdicts.append(natural or count < min(len(near), _JUDGED_CELLS * (2 if among else 0.5)))
    return verdicts


def _crowded_stretches(
    tops: Floats, others: Floats, explained: Booleans
) -> list[tuple[float, int, int]]:
    """Quieter spans of cells whose peaks crowd under one level, as (crowding, first, last).

    Crowding is the ratio of peaks near the span's top to peaks somewhat lower. The whole recording
    is always among the spans.
    """
    found = {(0, len(tops)): np.inf}
    heights = (tops - np.median(tops[::_BLOCK_CELLS] - others[::_BLOCK_CELLS]) / 2) * ~explained
    blocks = _in_blocks(heights[None], _BLOCK_CELLS)[0]
    highest = blocks.max(axis=1)
    for ceiling in highest.max() * 2.0 ** -np.arange(0.25, 6, 0.25):
        spans: Integers = spans_of(highest < ceiling)
        spans = spans[lengths(spans) * _BLOCK_CELLS >= _NEAR_CELLS]
        if not len(spans):
            break
        crowd, below = (
            np.diff(np.r_[0, np.cumsum(heights >= share * ceiling)][edges], axis=1)[:, 0]
            for edges in [(spans * _BLOCK_CELLS).clip(0, len(tops))]
            for share in (0.72, 0.5)
        )
        crowding = crowd / (below - crowd + 10)
        for k in np.argsort(-crowding)[: 4 * _MOST_FAILURES]:
            if crowding[k] > _LEAST_CROWDING:
                span = spans[k, 0] * _BLOCK_CELLS, min(spans[k, 1] * _BLOCK_CELLS, len(tops))
                found[span] = max(found.get(span, 0), crowding[k])
    return [(crowding, *span) for span, crowding in found.items()]


def _in_blocks(rows: Floats, size: int) -> Floats:
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % size))).reshape(len(rows), -1, size)
