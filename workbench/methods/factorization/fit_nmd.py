"""Convolutive NMF on audio."""

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.factorization.convolutive import MOST_LAGS, NmdConfig
from workbench.core.factorization.penalties import Penalty
from workbench.methods.factorization.fitting import BlindFit, FactorFitting
from workbench.methods.factorization.nmd import NmdParameters
from workbench.methods.factorization.result import FactorResult
from workbench.methods.method import staged
from workbench.methods.training_spectrogram import TrainingSpectrogram

_LENGTHS_MS = (46, 93, 186, 420)  # the lengths tried: from a click to a drum hit or a syllable
_MOST_ROWS = 2048  # components x lags; with more, one iteration takes seconds
# Masks from powers part sounds better than masks from magnitudes, but only if the model is close.
# Hits that repeat exactly leave about the first cost in a cell, and songs more than the second.
_COSTS, _SHARPNESS = (0.06, 0.16), (2, 1)


class NmdFitting(FactorFitting[NmdParameters]):
    _sharpness = 1.0

    @property
    def _config(self) -> NmdConfig:
        settings = self.settings
        counts = settings.components, settings.iterations, settings.seed, settings.starts
        return NmdConfig(*counts, settings.updates, settings.reuse, self._penalties(None))

    def _patch_penalties(self, lags: int) -> tuple[Penalty, ...]:
        return self._config.patch_penalties(lags)

    def _lengths(self) -> list[int]:
        """The lengths to try, in frames."""
        settings, frame_ms = self.settings, 1000 * self.stft.hop / self.job.signal.rate
        most = min(_MOST_ROWS // settings.components, MOST_LAGS)
        frames = self.stft.frame_count(self.job.signal.frames)
        if not settings.length:
            # Patches that together could hold all of the audio would only copy it.
            most = min(most, max(frames // (2 * settings.components), 1))
            return sorted({min(max(round(ms / frame_ms), 1), most) for ms in _LENGTHS_MS})
        lags = min(max(round(settings.length / frame_ms), 1), frames)
        if lags > most:
            raise WorkbenchError(
                f"{settings.components} objects of {settings.length:g} ms are too much to fit. Use "
                f"at most {int(most * frame_ms)} ms, fewer components or a longer window."
            )
        return [lags]

    def _learn(self, training: TrainingSpectrogram, low: float, high: float) -> BlindFit:
        middle = (low + high) / 2
        steps = self._config.solver(training.v, self._lengths())
        solver = yield from staged(steps, "Trying starts", low, middle)
        fit = yield from self.log.run(solver, training, self.settings.iterations, middle, high)
        if fit.w.ndim == 3:
            cost = fit.costs[-1] / training.v.size
            self._sharpness = round(float(np.interp(cost, _COSTS, _SHARPNESS)), 1)
        return fit, None

    def _finished(self, result: FactorResult, owners: tuple[int, ...]) -> FactorResult:
        earlier = self.job.previous and self.job.previous.result
        sharpness = earlier.sharpness if isinstance(earlier, FactorResult) else self._sharpness
        return result.with_sharpness(sharpness)
