"""PCA and ICA on audio: learn spectra from part of it, project all of it on them, and group."""

from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.subspace import independent_spectra, principal_spectra
from workbench.core.steps import Steps, portion
from workbench.core.threads import serial_blas
from workbench.methods.factorization.family import FactorizingParameters
from workbench.methods.factorization.grouping import automatic_owners
from workbench.methods.factorization.signed_result import SignedResult
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.training_spectrogram import (
    TrainingSpectrogram,
    read_training_spectrogram,
    stft_for,
)


def solve_pca(job: Job[FactorizingParameters], independent: bool = False) -> Solving:
    settings, previous = job.parameters, job.previous
    stft = stft_for(settings.window, settings.overlap, job.signal.rate)
    frames = stft.frame_count(job.signal.frames)
    if settings.components > min(frames, stft.bins):
        raise WorkbenchError(
            f"This audio and window give {frames} analysis frames of {stft.bins} frequencies, too "
            f"few for {settings.components} components. Use at most {min(frames, stft.bins)}."
        )
    training = yield from staged(
        read_training_spectrogram(job.signal, stft, 1), "Analysing", 0, 0.3
    )
    if previous and isinstance(previous.result, SignedResult):
        w = previous.result.w
    else:
        w = yield from staged(_learn(training, settings, independent), "Finding spectra", 0.3, 0.7)
    h = yield from staged(_activations(training, w), "Applying to the whole", 0.7, 1)
    result = SignedResult(job.signal, stft, w, h, training.scale)
    if previous:
        return Outcome(result, previous.owners)
    return Outcome(result, automatic_owners(result, settings.sources), settings.notices())


solve_ica = partial(solve_pca, independent=True)


def _learn(
    training: TrainingSpectrogram, settings: FactorizingParameters, independent: bool
) -> Steps[Floats]:
    w = yield from portion(
        principal_spectra(training.v, settings.components, settings.seed), 0, 0.5
    )
    if independent:
        w = yield from portion(independent_spectra(training.v, w, settings.seed), 0.5, 1)
    # The sign is free, so each spectrum is drawn with its strong peaks upwards.
    return (w * np.where((w**3).sum(axis=0) < 0, -1, 1)).astype(np.float32)


def _activations(training: TrainingSpectrogram, w: Floats) -> Steps[Floats]:
    with serial_blas():
        inverse = np.linalg.pinv(w.astype(float)).astype(np.float32)
        if training.is_whole:
            return inverse @ training.v
        return (yield from training.fit_all_frames(lambda v, *_: inverse @ v, len(inverse)))
