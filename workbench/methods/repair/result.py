"""The result of a repair: the input with patches written over it, and the difference."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Booleans, Floats, Integers
from workbench.core.repair.bands import Band, band_stft
from workbench.core.repair.patches import NO_PATCHES, Patches
from workbench.core.repair.runs import CHANNEL, START, STOP, lengths, merged, touching
from workbench.core.signal import Signal
from workbench.methods.pictures import Pictures
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.pictures import ClipHistogram, Repairs, State
from workbench.methods.result import Description, Result

NO_SPANS: Integers = np.zeros((0, 2), np.int64)
_TOGETHER_SECONDS = 0.005  # changes closer than this count as one repair
_FADE_SECONDS = 0.01  # at the ends of a rebuilt band
_PROBES = 24  # places at which energies are estimated


@dataclass(frozen=True, eq=False)
class Found:
    """What a method finds by itself. It outlasts refits for as long as `key` is the same."""

    key: str = ""
    patches: Patches = NO_PATCHES
    histogram: ClipHistogram | None = None
    band: Band | None = None
    band_spans: Integers = field(default_factory=lambda: NO_SPANS)
    notices: tuple[str, ...] = ()  # such as what looked like damage but was left unchanged


@dataclass(frozen=True, eq=False)
class RepairLayers:
    """What is written over the input, in that order. Only what was found can be rejected."""

    found: Found
    rejected: Integers = field(default_factory=lambda: NO_SPANS)
    marked: Patches = NO_PATCHES
    boxed: Patches = NO_PATCHES
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))  # frames, then Hz

    @cached_property
    def skipped(self) -> Booleans:
        return touching(self.found.patches.runs, self.rejected)


class Restored(Signal):
    def __init__(self, signal: Signal, layers: RepairLayers) -> None:
        self._signal, self._layers = signal, layers
        self.rate, self.channels, self.frames = signal.rate, signal.channels, signal.frames

    def _read(self, start: int, stop: int) -> Floats:
        layers, samples = self._layers, self._signal.read(start, stop).copy()
        if layers.found.band and np.any(gate := self._band_gate(start, stop)):
            samples += gate * layers.found.band.added(self._signal, start, stop)
        layers.found.patches.apply(samples, start, layers.skipped)
        layers.marked.apply(samples, start)
        layers.boxed.apply(samples, start)
        return samples

    def _band_gate(self, start: int, stop: int) -> Floats | float:
        """The gain of the rebuilt band in each frame: (frames, 1), or one for all."""
        fade, gate = _FADE_SECONDS * self.rate, np.zeros((stop - start, 1), np.float32)
        for low, high in self._layers.found.band_spans.tolist():
            if low + fade <= start and stop <= high - fade:
                return 1.0
            if low < stop and start < high:
                frames = np.arange(start, stop)
                gate[:, 0] += (np.minimum(frames + 1 - low, high - frames) / fade).clip(0, 1)
        return gate


def mix_repair(weights: Floats, before: Floats, after: Floats) -> Floats:
    """Weigh Restored (`after`) and Removed (`before - after`). Each alone and both are exact."""
    kept, removed = weights[:, RESTORED, None, None], weights[:, REMOVED, None, None]
    return (kept - removed) * after + removed * before


def energy_shares(result: Result, changed: Integers) -> tuple[Description, ...]:
    """The energy shares of Restored and Removed, for a repair that changes only these spans."""

    def energy(spans: Integers, weights: list[int]) -> float:
        """Estimated from a few evenly spread pieces."""
        ends = np.cumsum(lengths(spans))
        positions = (np.arange(_PROBES) + 0.5) / _PROBES * lengths(spans).sum()
        powers = []
        for position in positions.astype(int) if len(spans) else ():
            index = ends.searchsorted(position, "right")
            start, stop = spans[index].tolist()
            start = max(start, stop - int(ends[index] - position) - 1024)
            piece = result._render_block(np.array([weights]), start, min(start + 2048, stop))
            powers.append(np.square(piece, dtype=float).mean())
        return float(np.sum(powers) * lengths(spans).sum())

    removed = energy(changed, [0, 1])
    share = removed / (removed + energy(np.array([[0, result.signal.frames]]), [1, 0]) or 1)
    return Description("restored", 1 - share), Description("removed", share)


class RepairResult(Result):
    kind = "repair"

    def __init__(self, signal: Signal, layers: RepairLayers) -> None:
        self.signal, self.layers, self.components = signal, layers, 2
        self.block = 96 * band_stft(signal.rate).hop
        self.restored = Restored(signal, layers)

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        before, after = self.signal.read(start, stop), self.restored.read(start, stop)
        return mix_repair(weights, before, after)

    def _describe(self) -> tuple[Description, ...]:
        return energy_shares(self, self.repairs.spans)

    @cached_property
    def added_peak(self) -> float:
        return max(self.layers.found.patches.peak, self.layers.marked.peak)

    @cached_property
    def repairs(self) -> Repairs:
        layers, gap = self.layers, round(_TOGETHER_SECONDS * self.signal.rate)
        found, whole = layers.found, np.array([0, np.inf])
        band = np.array([found.band.cutoff, np.inf]) if found.band else whole
        groups = [
            (merged(found.patches.runs[~layers.skipped], gap), State.FOUND, whole),
            (merged(found.patches.runs[layers.skipped], gap), State.REJECTED, whole),
            (found.band_spans, State.FOUND, band),
            (layers.rejected if found.band else NO_SPANS, State.REJECTED, band),
            (merged(layers.marked.runs, gap), State.ADDED, whole),
            (layers.boxes[:, :2].astype(np.int64), State.ADDED, layers.boxes[:, 2:]),
        ]
        spans = np.vstack([own for own, _, _ in groups])
        states = np.concatenate([np.full(len(own), state) for own, state, _ in groups])
        bands = np.vstack([np.broadcast_to(hz, own.shape) for own, _, hz in groups])
        order = np.argsort(spans[:, START], kind="stable")
        return Repairs(spans[order], states[order], bands[order], self.signal.rate)

    def summary(self) -> tuple[str, ...]:
        found, count = self.layers.found, np.count_nonzero(self.repairs.states != State.REJECTED)
        if not count or found.band:  # the method's notices say it all
            return ()
        made = f"Made {count:,} repair{'s' * int(count != 1)}."
        histogram = found.histogram
        if not histogram:
            return (made,)
        pairs = [
            " and ".join(
                " to ".join(f"{level:+.3g}" for level in levels)
                for side in range(2)
                if (levels := histogram.extent(channel, side))
            )
            or "none"
            for channel in range(self.signal.channels)
        ]
        each = "; ".join(f"{pair} in channel {number}" for number, pair in enumerate(pairs, 1))
        cuts = " and ".join(f"{hertz} Hz" for hertz in histogram.low_cuts)
        before = f", before a low cut at {cuts}" if cuts else ""
        return (f"{made} Clip levels: {pairs[0] if len(set(pairs)) == 1 else each}{before}.",)

    def _draw(self) -> Pictures:
        return Pictures(self.repairs, self.layers.found.histogram)

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """Repairs are wholly in the colour of Removed, and wide enough to see at any zoom."""
        repairs, reach = self.repairs, float(times[1] - times[0])
        near = touching(repairs.seconds, np.array([[times[0] - reach, times[-1] + reach]]))
        # A rebuilt band is heard as part of Restored, and so it keeps that colour.
        is_band = (repairs.bands[:, 0] > 0) & np.isinf(repairs.bands[:, 1])
        shown = np.flatnonzero(near & ~is_band & (repairs.states != State.REJECTED))
        changed = np.zeros((len(bands) - 1, len(times) - 1), np.float32)
        is_box = np.isfinite(repairs.bands[shown, 1])
        for own in (shown[~is_box], *shown[is_box, None]):
            low, high = repairs.bands[own[0]] if len(own) else (0, 0)
            rows = (bands[1:] > low) & (bands[:-1] < high)
            changed[np.ix_(rows, repairs.covered(times, own, reach) > 0)] = 1
        return np.tensordot(np.abs(weights), np.stack([1 - changed, changed]), 1)

    def arrays(self) -> dict[str, Array]:
        layers, found = self.layers, self.layers.found
        arrays: dict[str, Array] = {
            "key": np.frombuffer(found.key.encode(), np.uint8),
            "rejected": layers.rejected,
            "boxes": layers.boxes,
        }
        patches = {"found": found.patches, "marked": layers.marked, "boxed": layers.boxed}
        for name, own in patches.items():
            arrays |= {f"{name}_runs": own.runs, f"{name}_values": own.values}
        if found.notices:
            arrays["notices"] = np.frombuffer("\n".join(found.notices).encode(), np.uint8)
        if found.histogram:
            arrays |= {f"clip_{k}": np.asarray(v) for k, v in vars(found.histogram).items()}
        if found.band:
            stored = {
                f"band_{k}": np.asarray(v) for k, v in vars(found.band).items() if v is not None
            }
            arrays |= stored
            arrays["band_spans"] = found.band_spans
        return arrays

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        def patches(name: str) -> Patches:
            runs, values = arrays[f"{name}_runs"], arrays[f"{name}_values"]
            if (
                runs.shape[1:] != (3,)
                or runs.dtype.kind != "i"
                or values.shape != (lengths(runs).sum(),)
                or (runs < 0).any()
                or (lengths(runs) <= 0).any()
                or (runs[:, STOP] > signal.frames).any()
                or (runs[:, CHANNEL] >= signal.channels).any()
            ):
                raise ValueError("the repairs do not fit the audio")
            return Patches(runs, values)

        found = Found(arrays["key"].tobytes().decode(), patches("found"))
        if "notices" in arrays:
            found = replace(found, notices=tuple(arrays["notices"].tobytes().decode().split("\n")))
        if "clip_counts" in arrays:
            counts, peak, levels = (arrays[f"clip_{name}"] for name in ("counts", "peak", "levels"))
            if len(counts) != signal.channels or levels.shape != (signal.channels, 2):
                raise ValueError("the clip levels do not fit the audio")
            # Without lines, each level holds throughout.
            whole = [
                (0, signal.frames, *side, levels[*side], levels[*side], 0)
                for side in np.argwhere(np.isfinite(levels)).tolist()
            ]
            lines = np.reshape(arrays.get("clip_lines", whole), (-1, 7))
            found = replace(found, histogram=ClipHistogram(counts, float(peak), levels, lines))
        if "band_envelope" in arrays:
            peaks = arrays.get("band_peaks")
            band = Band(float(arrays["band_cutoff"]), arrays["band_envelope"], peaks)
            frames = band_stft(signal.rate).frame_count(signal.frames)
            fits = len(band.envelope) == frames and 0 < band.cutoff < signal.rate / 2
            if not fits or (peaks is not None and peaks.shape != (signal.channels,)):
                raise ValueError("the band does not fit the audio")
            found = replace(found, band=band, band_spans=arrays["band_spans"].reshape(-1, 2))
        rejected, boxes = arrays["rejected"].reshape(-1, 2), arrays["boxes"].reshape(-1, 4)
        return cls(
            signal, RepairLayers(found, rejected, patches("marked"), patches("boxed"), boxes)
        )
