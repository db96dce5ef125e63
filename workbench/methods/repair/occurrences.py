"""The result of `remove-sound`: a mask for each place where the sound may be, and its score.

The sensitivity only chooses among them, and no network is needed to play them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from workbench.core.arrays import Array, Booleans, Bytes, Floats, Integers
from workbench.core.denoising.bands import Bands
from workbench.core.display.pooling import pool
from workbench.core.repair.runs import lengths, touching
from workbench.core.signal import Signal
from workbench.methods.hints import Sound
from workbench.methods.pictures import Pictures
from workbench.methods.repair.pictures import Repairs, State
from workbench.methods.repair.remove_sound import RemoveSoundParameters
from workbench.methods.repair.result import energy_shares, mix_repair
from workbench.methods.repair.sound_examples import join_takes, sound_of
from workbench.methods.result import Description, Result, Shaping

# The least score at sensitivities of 0, 50 and 100. The middle one is tuned on the development
# scenes of tests/benchmarks/remove_sound.py.
_LEAST_SCORES = 1.0, 0.38, 0.12
_EXAMPLE_SCORE = 0.6  # an occurrence needs this to go into a learned sound
_MOST_TAKES, _LONGEST_TAKE = 8, 400


@dataclass(frozen=True, eq=False)
class Occurrences:
    frames: Integers  # (occurrences, 2): the first frame of the spectrogram, and one past the last
    scores: Floats  # infinite for those that are marked
    boxes: Floats  # (occurrences, 2) in Hz; (0, inf) unless it was marked with a box
    masks: Bytes  # (frames of one after another, channels, bands)
    notices: tuple[str, ...] = ()

    @classmethod
    def none(cls, signal: Signal) -> Self:
        masks = np.zeros((0, signal.channels, len(Bands(signal.rate).widths)), np.uint8)
        return cls(np.zeros((0, 2), np.int64), np.zeros(0), np.zeros((0, 2)), masks)

    @cached_property
    def shifts(self) -> Integers:
        """For each occurrence, what to add to a frame's index to get its row of `masks`."""
        return np.cumsum(lengths(self.frames)) - self.frames[:, 1]


class OccurrencesResult(Result):
    """`rejected` are spans of samples. `takes` (frames, bands) are the sound as it was learned."""

    kind = "occurrences"

    def __init__(
        self,
        signal: Signal,
        found: Occurrences,
        rejected: Integers,
        takes: Floats,
        parameters: RemoveSoundParameters,
    ) -> None:
        self.signal, self.found, self.components = signal, found, 2
        self._rejected, self._takes, self._parameters = rejected, takes, parameters
        self._bands = Bands(signal.rate)
        stft = self._bands.stft
        self.block = 64 * stft.hop
        reach = np.array([-stft.size // 2, stft.size // 2 - stft.hop])
        self._spans = (found.frames * stft.hop + reach).clip(0, signal.frames)
        states = np.where(touching(self._spans, rejected), State.REJECTED, State.FOUND)
        self._states = np.where(np.isinf(found.scores), State.ADDED, states)
        least = np.interp(parameters.sensitivity, (0, 50, 100), _LEAST_SCORES)
        self._is_listed: Booleans = found.scores >= (least if parameters.sensitivity else np.inf)
        self._removed = np.flatnonzero(self._is_listed & (self._states != State.REJECTED))

    @classmethod
    def with_takes(
        cls, signal: Signal, found: Occurrences, rejected: Integers, settings: RemoveSoundParameters
    ) -> Self:
        """With the marked and the clearest other occurrences as takes, but no rejected one."""
        bands, takes = Bands(signal.rate), []
        states = cls(signal, found, rejected, join_takes([], bands), settings)._states
        order = np.argsort(-found.scores, kind="stable")
        is_good = (found.scores > _EXAMPLE_SCORE) & (states != State.REJECTED)
        for index in order[is_good[order]][:_MOST_TAKES]:
            first, last = found.frames[index].tolist()
            last = min(last, first + _LONGEST_TAKE)
            mask = found.masks[first + found.shifts[index] : last + found.shifts[index]]
            sound = bands.pooled(bands.stft.spectra(signal, first, last) * _gains(mask, bands))
            takes.append(sound[:, : len(bands.widths)].astype(np.float32))
        return cls(signal, found, rejected, join_takes(takes, bands), settings)

    def shaped(self, shaping: Shaping) -> Result:
        assert isinstance(shaping.parameters, RemoveSoundParameters)
        if shaping.parameters == self._parameters:
            return self
        stored = self.signal, self.found, self._rejected, self._takes
        return OccurrencesResult(*stored, shaping.parameters)

    def _masks_at(self, frames: Integers) -> Bytes:
        """(frames, channels, bands), which is zero outside the occurrences that are removed."""
        found, masks = self.found, np.zeros((len(frames), *self.found.masks.shape[1:]), np.uint8)
        if len(self._removed):
            own = self._removed[found.frames[self._removed, 0].searchsorted(frames, "right") - 1]
            inside = (found.frames[own, 0] <= frames) & (frames < found.frames[own, 1])
            masks[inside] = found.masks[(frames + found.shifts[own])[inside]]
        return masks

    def _render_block(self, weights: Floats, start: int, stop: int) -> Floats:
        before = after = self.signal.read(start, stop)
        stft = self._bands.stft
        first, last = stft.frames_touching(start, stop, self.signal.frames)
        if (masks := self._masks_at(np.arange(first, last))).any():
            spectra = stft.spectra(self.signal, first, last) * _gains(masks, self._bands)
            after = before - self._parameters.amount / 100 * stft.samples(
                spectra, first, start, stop
            )
        return mix_repair(weights, before, after)

    def _describe(self) -> tuple[Description, ...]:
        return energy_shares(self, self._spans[self._removed])

    @cached_property
    def repairs(self) -> Repairs:
        listed, found = self._is_listed, self.found
        own = self._spans[listed], self._states[listed], found.boxes[listed]
        return Repairs(*own, self.signal.rate, found.scores[listed])

    def _draw(self) -> Pictures:
        return Pictures(self.repairs)

    def summary(self) -> tuple[str, ...]:
        if count := len(self._removed):
            return (f"Removed {count:,} occurrence{'s' * (count > 1)}.",)
        if len(self.found.frames) and not self._is_listed.any():
            return ("Nothing matches well enough at this sensitivity. The audio is unchanged.",)
        return ()

    def levels(self, weights: Floats, times: Floats, bands: Floats) -> Floats:
        """A column that is wider than an occurrence shows its middle, so that none is missed."""
        edges = times / self._bands.frame_seconds
        frames = np.rint((edges[:-1] + edges[1:]) / 2).astype(int)
        middles = self.found.frames[self._removed].sum(axis=1) // 2
        middles = middles[(edges[0] < middles) & (middles < edges[-1])]
        frames[edges.searchsorted(middles) - 1] = middles
        centres = self._bands.frequencies
        shares = self._masks_at(frames).mean(axis=1, dtype=np.float32).T
        shares = pool(shares, np.interp(bands, centres, range(len(centres))))
        shares = shares * np.float32(self._parameters.amount / 25500)
        return np.tensordot(np.abs(weights), np.stack([1 - shares, shares]), 1)

    def removed_sound(self) -> Sound | None:
        return self._sound

    @cached_property
    def _sound(self) -> Sound | None:
        return sound_of(self._takes, self._bands) if len(self._takes) else None

    def arrays(self) -> dict[str, Array]:
        return {
            "frames": self.found.frames,
            "scores": self.found.scores,
            "boxes": self.found.boxes,
            "masks": self.found.masks,
            "notices": np.frombuffer("\n".join(self.found.notices).encode(), np.uint8),
            "rejected": self._rejected,
            "takes": self._takes,
            "settings": np.array([self._parameters.sensitivity, self._parameters.amount]),
        }

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        notices = tuple(arrays["notices"].tobytes().decode().splitlines())
        frames, scores, boxes, masks = (arrays[k] for k in ("frames", "scores", "boxes", "masks"))
        bands, takes, settings = Bands(signal.rate), arrays["takes"], arrays["settings"]
        if (
            frames.dtype.kind != "i"
            or not frames.shape == boxes.shape == (*scores.shape, 2)
            or (np.diff([0, *frames.ravel(), bands.stft.frame_count(signal.frames)]) < 0).any()
            or masks.shape != (lengths(frames).sum(), signal.channels, len(bands.widths))
            or takes.shape[1:] != masks.shape[2:]
            or not 0 <= settings.min() <= settings.max() <= 100
        ):
            raise ValueError("the occurrences do not fit the audio")
        found = Occurrences(frames, scores, boxes, masks, notices)
        parameters = RemoveSoundParameters(*map(int, settings))
        return cls(signal, found, arrays["rejected"].reshape(-1, 2), takes, parameters)


def _gains(masks: Bytes, bands: Bands) -> Floats:
    """(frames, channels, bands) of bytes to (channels, frames, bins), from 0 to 1."""
    return (masks.swapaxes(0, 1) / np.float32(255)).repeat(bands.widths, axis=2)
