"""Splitting and merging the components of a factorization. The others stay exactly as they are."""

from collections.abc import Generator, Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.downsampling import choose_frames
from workbench.core.factorization.lags import lags_of
from workbench.core.factorization.nmf import FLOOR, fit_activations
from workbench.core.factorization.split_merge import component_share, refit_part, split_atom
from workbench.core.limits import MAX_COMPONENTS
from workbench.core.threads import serial_blas
from workbench.methods.factorization.result import FactorResult
from workbench.methods.method import Progress, staged
from workbench.methods.training_spectrogram import TrainingSpectrogram

Editing = Generator[Progress, None, FactorResult]

_MOST_CELLS = 1_500_000  # that the new atoms are learned from
_PASSAGE = 64


def split_component(result: FactorResult, component: int) -> Editing:
    """Split a component in two. The stronger half takes its index, and the other is appended."""
    if result.components >= MAX_COMPONENTS:
        raise WorkbenchError(f"A run holds at most {MAX_COMPONENTS} components. Merge some first.")
    part = _ComponentShare(result, [component])
    v, h = yield from part.training_frames()
    atoms = yield from staged(split_atom(v, result.w[:, [component]], h), "Splitting", 0.2, 0.7)
    activations = yield from part.activations(atoms)
    order = np.argsort(-activations.sum(axis=1))
    origins = [*range(result.components), component]
    w, h = result.w[:, origins], result.h[origins]
    w[:, [component, -1]], h[[component, -1]] = atoms[:, order], activations[order]
    return result.with_factors(w, h, origins)


def merge_components(result: FactorResult, components: Sequence[int]) -> Editing:
    """Merge components into the first one given. The others are removed, so later indices shift."""
    part = _ComponentShare(result, components)
    v, h = yield from part.training_frames()
    blend = np.average(result.w[:, components], 1, h.sum(axis=1) + 1e-30, keepdims=True)
    steps = refit_part(v, blend, h.sum(axis=0, keepdims=True))
    atoms = (yield from staged(steps, "Merging", 0.2, 0.7)).w
    activations = yield from part.activations(atoms)
    origins = [k for k in range(result.components) if k not in components[1:]]
    w, h, index = result.w[:, origins], result.h[origins], [origins.index(components[0])]
    w[:, index], h[index] = atoms, activations
    return result.with_factors(w, h, origins)


class _ComponentShare:
    """The spectrogram masked for some of the components."""

    def __init__(self, result: FactorResult, components: Sequence[int]) -> None:
        self._result, self._components = result, list(components)
        self._weights = np.isin(range(result.components), components).astype(np.float32)
        nothing = np.zeros((result.stft.bins, 0), np.float32), np.zeros(0, int)
        self._whole = TrainingSpectrogram(
            result.signal, result.stft, result.power, result.scale, *nothing
        )

    def _share(self, v: Floats, first: int, last: int) -> Floats:
        with serial_blas():
            return component_share(v, self._result.w, self._result.h, self._weights, first, last)

    def training_frames(self) -> Generator[Progress, None, tuple[Floats, Floats]]:
        """Passages in which the components sound, and their activations in those."""
        h = self._result.h[self._components]
        frames = choose_frames(h, _MOST_CELLS // self._result.stft.bins, _PASSAGE)
        parts = []
        for passage in np.split(frames, range(_PASSAGE, len(frames), _PASSAGE)):
            first, last = int(passage[0]), int(passage[-1]) + 1
            parts.append(self._share(self._whole.read(first, last), first, last))
            yield Progress(0.2 * len(parts) * len(passage) / len(frames), "Analysing")
        return np.hstack(parts), h[:, frames]

    def activations(self, atoms: Floats) -> Generator[Progress, None, Floats]:
        """Activations of the new atoms for all of the audio."""

        def fit(v: Floats, first: int, last: int) -> Floats:
            return fit_activations(self._share(v, first, last), atoms, "kl", FLOOR**2, 20)

        steps = self._whole.fit_all_frames(fit, atoms.shape[1], 2 * (lags_of(atoms) - 1))
        return staged(steps, "Applying to the whole", 0.7, 1)
