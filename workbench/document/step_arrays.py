"""A step's W, H, masks and costs as named arrays, with their axes in Hz and seconds."""

import math
from collections.abc import Iterator

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.threads import serial_blas, spans
from workbench.document.flow import Status
from workbench.document.io.array_formats import Streamed
from workbench.document.stem import Span
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.pictures import Cost, Factors

CONTENTS = {"w": "W, the dictionary", "h": "H, the activations", "masks": "Masks", "costs": "Costs"}
_CELLS_AT_ONCE = 1 << 20
Arrays = dict[str, Array | Streamed]


class StepArrays:
    """Times are the recording's. With a `span`, H and the masks have only the frames in it.

    There is a mask for each source that the step sends to, as it sounds: with its hints,
    sharpness and reduction. The masks sum to one.
    """

    def __init__(self, version: Version, step: Step, span: Span | None = None) -> None:
        if version.status(step) is not Status.CURRENT:
            state = version.status(step).value
            raise WorkbenchError(f"The step {step.title} is {state}, so it has no arrays to give.")
        components = version.flow.components[step.id]
        self._step, self._fit, self._span = step, components.fit, span or components.span
        self._rate, self._masked = version.recording.rate, components.result.mask_sets()
        self._factors = self._fit.result.pictures.get(Factors)
        self._cost = self._fit.result.pictures.get(Cost)
        owners = version.flow.owners[step.id]
        sources = list(dict.fromkeys(sorted(owners)))
        self._members = np.equal.outer(sources, owners).astype(np.float32)
        self._names = np.array([version.source(each).name for each in sources])

    @property
    def available(self) -> list[str]:
        has = self._factors, self._factors, self._masked, self._cost
        return [name for name, part in zip(CONTENTS, has, strict=True) if part]

    def of(self, content: str) -> Arrays:
        """One of the `CONTENTS`, with its axes and its labels."""
        if content not in self.available:
            others = f"It has {', '.join(self.available)}." if self.available else ""
            method = self._step.method.name
            raise WorkbenchError(f"A step of {method} has no {content}. {others}".strip())
        if self._cost and content == "costs":
            return {"costs": self._cost.y, "iterations": self._cost.x.astype(int)}
        return self._masks() if content == "masks" else self._factor(content)

    def _frames(self, count: int, seconds_each: float) -> tuple[slice, Floats]:
        """The frames that are centred in the span, and their times."""
        times = self._fit.basis.start_seconds + np.arange(count) * seconds_each
        start, stop = (end / self._rate - 1e-9 for end in self._span)
        # The last frame is centred a little after the audio's end.
        stop = math.inf if self._span[1] >= self._fit.basis.span[1] else stop
        first, last = np.searchsorted(times, [start, stop]).tolist()
        if first >= last or self._span[0] >= self._fit.basis.span[1]:
            raise WorkbenchError("That span holds none of this step's frames.")
        return slice(first, last), times[first:last]

    def _factor(self, content: str) -> Arrays:
        factors = self._factors
        assert factors
        # The pictures show magnitudes, so the factors as they were fitted are taken if it has them.
        fitted = {"w": factors.atoms, "h": factors.activations} | self._fit.result.arrays()
        arrays: Arrays = {
            "components": np.array(self._step.numbers)[factors.owners],
            "component_sources": self._names[self._members.argmax(axis=0)][factors.owners],
        }
        if "scale" in fitted:
            arrays |= {"scale": fitted["scale"], "power": fitted.get("power", np.array(1))}
        if content == "h":
            frames, times = self._frames(fitted["h"].shape[1], factors.frame_seconds)
            return {"H": fitted["h"][:, frames], "times_s": times, **arrays}
        if fitted["w"].ndim == 3:
            arrays["lags_s"] = np.arange(fitted["w"].shape[2]) * factors.frame_seconds
        return {"W": fitted["w"], "frequencies_hz": factors.frequencies, **arrays}

    def _masks(self) -> Arrays:
        grid = next(iter(self._masked.values()))
        frames, times = self._frames(grid.frames, grid.hop / self._rate)
        names = [", ".join(filter(None, [n, part])) for part in self._masked for n in self._names]

        def pieces() -> Iterator[Floats]:
            at_once = max(_CELLS_AT_ONCE // (len(names) * len(grid.frequencies)), 1)
            for span in spans(frames.start, frames.stop, at_once):
                with serial_blas():
                    masks = [part.read(self._members, *span) for part in self._masked.values()]
                yield np.concatenate(masks).transpose(0, 2, 1)

        return {
            "masks": Streamed((len(names), len(grid.frequencies), len(times)), pieces),
            "mask_sources": np.array(names),
            "mask_frequencies_hz": grid.frequencies,
            "mask_times_s": times,
            "window_samples": np.array(grid.window),
            "hop_samples": np.array(grid.hop),
            "rate_hz": np.array(self._rate),
        }
