"""Giving a factorization its correction, in which the song network is one more estimate."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.nmf import FLOOR, fit_activations
from workbench.core.sampling import evenly_spaced
from workbench.core.signal import Signal
from workbench.core.song import STEMS
from workbench.core.song.features import ROWS, mid_and_side, row_power
from workbench.core.song.splitter import SongSplitter
from workbench.core.steps import Steps, portion
from workbench.core.threads import serial_blas
from workbench.methods.correction.blending import ExampleEnergies, OtherEstimates
from workbench.methods.correction.cells import ComponentGroups, members_of
from workbench.methods.correction.learning import learn_correction
from workbench.methods.factorization.example_frames import example_frames
from workbench.methods.factorization.family import NonNegativeParameters
from workbench.methods.factorization.grouping import automatic_owners
from workbench.methods.factorization.result import FactorResult
from workbench.methods.hints import Example, hints_of
from workbench.methods.method import Job
from workbench.methods.networks import load_network
from workbench.methods.song.masks import SongMasks
from workbench.methods.training_spectrogram import TrainingSpectrogram, choose_stretches

_FRAMES_OF_A_TAKE = 256
_CHUNKS_OF_A_TAKE = 2


class _WithoutHints(NamedTuple):
    """What refits need again, unchanged by the hints so far."""

    result: FactorResult
    stems: SongMasks


def corrected(
    job: Job[NonNegativeParameters],
    training: TrainingSpectrogram,
    result: FactorResult,
    owners: tuple[int, ...],
    earlier: FactorResult,
    is_fallback: bool,
) -> Steps[FactorResult]:
    """`result` with the correction that the job's hints lead to.

    The fit started from `earlier`, which `is_fallback` if its masks may be blended in.
    """
    previous, takes = job.previous, []
    if len(set(owners)) == 1 or not job.hints:
        return result
    blind, stems = reusable = _without_hints(job, earlier)
    members = members_of(automatic_owners(blind, min(len(set(owners)), len(STEMS))))
    for example in hints_of(job.hints, Example):
        v = yield from portion(example_frames(example, training), 0, 0)
        in_stems = yield from portion(_energies_in_stems(example.signal), 0, 0)
        in_earlier, in_blind = (_energies_in_components(v, each) for each in (earlier, blind))
        takes.append(ExampleEnergies(example.source, in_earlier, members @ in_blind, in_stems))
    alternatives = OtherEstimates(
        ComponentGroups(blind, members), earlier if is_fallback else None, earlier is blind, takes
    )
    placed = previous.placed | previous.locked if previous else ()
    correction = yield from learn_correction(job, result, owners, stems, alternatives, placed)
    return result.with_correction(correction and replace(correction, reusable=reusable))


def _without_hints(job: Job[NonNegativeParameters], earlier: FactorResult) -> _WithoutHints:
    if earlier.correction and isinstance(earlier.correction.reusable, _WithoutHints):
        return earlier.correction.reusable
    splitter = SongSplitter(job.signal, load_network("song_model"))
    cells = job.allocate((splitter.frame_count, 1, len(STEMS), ROWS), np.uint8)  # the mid's only
    return _WithoutHints(earlier.with_correction(None), SongMasks(cells, splitter))


def _energies_in_stems(take: Signal) -> Steps[Floats]:
    splitter, energies = SongSplitter(take, load_network("song_model")), np.full(len(STEMS), 1e-30)
    chunks = [splitter.chunk_frames(chunk) for chunk in range(splitter.chunk_count)]
    for chunk in (yield from choose_stretches(take, splitter.stft, chunks, _CHUNKS_OF_A_TAKE, ())):
        power = row_power(mid_and_side(splitter.stft.spectra(take, *chunk))).sum(axis=0)
        energies += (splitter.chunk_masks(chunks.index(chunk))[0] * power).sum((1, 2), dtype=float)
        yield 1.0
    return energies


def _energies_in_components(v: Floats, result: FactorResult) -> Floats:
    """How the result's spectra would share out the example's frames `v` (bins, frames)."""
    v, w = evenly_spaced(v.T, _FRAMES_OF_A_TAKE).T, np.atleast_3d(result.w).sum(axis=2)
    h = fit_activations(v, w, "kl", FLOOR)
    with serial_blas():
        ratios = v ** (2 // result.power) / (w @ h + np.float32(FLOOR))
        return (h * (w.T @ ratios)).sum(axis=1, dtype=float) + 1e-30
