"""The fit of a plug-in: it gets the whole input as one array, and its output becomes a result."""

from collections.abc import Callable, Generator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.memory import require_memory
from workbench.core.signal import ArraySignal
from workbench.core.silence import NOTHING_TO_SEPARATE, is_silent
from workbench.core.steps import Steps, relay
from workbench.core.stft import Stft
from workbench.core.threads import parallel_stream, spans
from workbench.methods.external.stored_stems import store
from workbench.methods.factorization.grouping import automatic_owners
from workbench.methods.factorization.result import FactorResult, factor_pictures
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.pictures import Cost, Pictures
from workbench.methods.plug_ins.declaration import MASKS, STEMS, Declaration
from workbench.methods.plug_ins.function import Function, call
from workbench.methods.plug_ins.outputs import checked_factors, checked_masks, checked_stems
from workbench.methods.stored_masks import StoredMasks, corrected_masks, store_masks
from workbench.methods.training_spectrogram import stft_for

_READ, _CALLED = 0.05, 0.9  # of the progress
_FRAMES_AT_ONCE = 512
_BYTES_PER_VALUE = 16  # of the input and of each output, with one copy in double precision
_ADVICE = "A plug-in gets the whole input at once. Use a selection (--span)."


class PlugInFitting:
    """`load` gives the function. It is not called if only a mask's hints have changed."""

    def __init__(self, declaration: Declaration, load: Callable[[], Function], job: Job[Any]):
        self._declaration, self._load, self._job = declaration, load, job

    def __iter__(self) -> Solving:
        if is_silent(self._job.signal):
            raise WorkbenchError(NOTHING_TO_SEPARATE)
        if self._declaration.returns == MASKS:
            return corrected_masks(self._job, self._masks())
        return self._stems() if self._declaration.returns == STEMS else self._factors()

    @property
    def _stft(self) -> Stft:
        parameters = self._job.parameters
        return stft_for(parameters.window, parameters.overlap, self._job.signal.rate)

    def _stems(self) -> Solving:
        signal, names = self._job.signal, self._declaration.sources
        shape = signal.frames, signal.channels
        self._require_memory(*shape)
        samples = signal.read(0, signal.frames).copy()
        arrays = yield from self._call(samples, lambda given: checked_stems(given, names, shape))
        stems = {
            name: ArraySignal(array, signal.rate)
            for name, array in zip(self._declaration.source_titles, arrays, strict=True)
        }
        storing = store(signal, stems, "", self._job.allocate)
        result = yield from staged(storing, "Keeping the stems", _CALLED, 1)
        return Outcome(result, tuple(range(result.components)))

    def _masks(self) -> Generator[Progress, None, StoredMasks]:
        v = yield from staged(self._magnitudes(), "Reading", 0, _READ)
        names, power = self._declaration.sources, self._declaration.power
        masks = yield from self._call(v**power, lambda given: checked_masks(given, names, v.shape))
        storing = store_masks(self._job, self._stft, lambda a, b: (masks[..., a:b], v[:, a:b]))
        return (yield from staged(storing, "Keeping the masks", _CALLED, 1))

    def _factors(self) -> Solving:
        job, power = self._job, self._declaration.power
        v = yield from staged(self._magnitudes(), "Reading", 0, _READ)
        shape = v.shape
        v **= power
        w, h, costs = yield from self._call(v, lambda given: checked_factors(given, shape))
        result = FactorResult(
            job.signal, self._stft, w, h, power=power, scale=1.0, costs=costs, replay=None
        )
        yield Progress(_CALLED, "Grouping")
        return Outcome(result, automatic_owners(result, min(job.parameters.sources, len(h))))

    def _magnitudes(self) -> Steps[Floats]:
        signal, stft = self._job.signal, self._stft
        shape = stft.bins, stft.frame_count(signal.frames)
        self._require_memory(*shape)
        v, pieces = np.empty(shape, np.float32), spans(0, shape[1], _FRAMES_AT_ONCE)
        for done, span, part in parallel_stream(lambda s: stft.magnitudes(signal, *s), pieces):
            v[:, slice(*span)] = part
            yield done
        return v

    def _require_memory(self, rows: int, columns: int) -> None:
        arrays = 2 + len(self._declaration.sources)
        require_memory(_BYTES_PER_VALUE * arrays * rows * columns, _ADVICE)

    def _call(self, audio: Floats, check: Callable[[Any], Any]) -> Generator[Progress, None, Any]:
        declaration, values = self._declaration, self._job.parameters.values()
        running = Progress(_READ, f"Running {declaration.name}")
        yield running
        settings = {field.name: values[field.name] for field in declaration.settings}
        steps = call(self._load(), audio, self._job.signal.rate, settings)
        try:
            return check((yield from relay(steps, lambda s: self._progress(running, s, check))))
        except WorkbenchError as error:
            raise WorkbenchError(f"The plug-in {declaration.name} failed. {error}") from error

    def _progress(self, running: Progress, step: Any, check: Callable[[Any], Any]) -> Progress:
        done, *factors = step if isinstance(step, tuple) and step else (step,)
        if not isinstance(done, Real) or (factors and self._declaration.sources):
            more = "" if self._declaration.sources else ", and then w and h if it likes"
            raise WorkbenchError(f"It must yield the fraction done, from 0 to 1{more}.")
        fraction = _READ + (_CALLED - _READ) * float(np.nan_to_num(float(done)).clip(0, 1))

        def pictures() -> Pictures:
            try:
                w, h, costs = check(factors)
            except WorkbenchError:  # only what it returns may fail the fit, watched or not
                return Pictures()
            power, rate = self._declaration.power, self._job.signal.rate
            cost = Cost.of(costs) if len(costs) else None
            return Pictures(factor_pictures(w, h, power, self._stft, rate), cost)

        return replace(running, fraction=fraction, pictures=pictures if factors else None)
