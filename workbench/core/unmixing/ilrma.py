"""Unmixing microphones in a room: AuxIVA (Ono 2011) and ILRMA (Kitamura et al. 2016).

Each frequency f has its own unmixing matrix, y[f, n] = W[f] x[f, n]. With a variance r[k, f, n] for
each source k in each of the N frames, both methods lower

    Σ_kfn (|y|² / r + log r) - 2 N Σ_f log |det W[f]|

In independent vector analysis (AuxIVA), r follows the source's power in the frame, summed over the
frequencies. In independent low-rank matrix analysis (ILRMA), r is an Itakura-Saito NMF of the
source's power |y|². W is updated by iterative projection (see `projection`), with weights 1 / r.

ILRMA starts from AuxIVA's result. Both can converge with the sources swapped in some bands, so
`permutation` realigns them every few iterations.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Booleans, Complexes, Floats
from workbench.core.checks import require_count
from workbench.core.factorization.dense_descent import DenseDescent
from workbench.core.factorization.kernel import Beta
from workbench.core.signal import ArraySignal
from workbench.core.steps import Steps, finish, portion
from workbench.core.stft import Stft
from workbench.core.threads import parallel_map, serial_blas, spans
from workbench.core.unmixing.bin_block import TINY, BinBlock
from workbench.core.unmixing.estimate import checked_channels, offset_of
from workbench.core.unmixing.images import Filters, filtered, image_filters, image_gains
from workbench.core.unmixing.permutation import GROUP, solve_permutations

T = TypeVar("T")
U = TypeVar("U")

_CELLS_IN_A_BLOCK = 100_000  # for each source
_CELLS_IN_A_STEP = 2_500_000
_AUXIVA_START = 10  # iterations for two sources; more sources take longer to settle
_PERMUTATION_INTERVAL = 10  # iterations
_LEAST_FRAMES = 32
_WARM_UP = 10  # steps of the NMF alone


@dataclass(frozen=True, eq=False)
class IlrmaState:
    """A snapshot of a fit. Taking one copies only the unmixing matrices."""

    stage: str
    costs: tuple[float, ...]
    unmixing: Complexes | None = None
    atoms: Floats | None = None  # (sources, atoms, bins)
    activations: Floats | None = None  # (sources, atoms, frames)

    def model(self) -> tuple[Floats, Floats] | None:
        """The atoms and activations of the images' power, in the solver's order."""
        if self.unmixing is None or self.atoms is None or self.activations is None:
            return None
        gains = image_gains(np.linalg.inv(self.unmixing)).astype(np.float32)
        return (self.atoms * gains[:, None]).mT.copy(), self.activations


class IlrmaSolver:
    """Fits `spectra` (channels, frames, bins) step by step. With `atoms` 0 it runs only AuxIVA."""

    def __init__(self, spectra: Complexes, atoms: int, iterations: int, seed: int) -> None:
        self._spectra, self._atoms, self._iterations, self._seed = spectra, atoms, iterations, seed
        self._sources, _, self._bins = spectra.shape
        parts = np.ascontiguousarray(spectra).view(np.float32)
        powers = np.einsum("cnf,cnf->n", parts, parts).astype(float)
        self._audible = _audible_frames(powers)
        self._frames = int(self._audible.sum())
        self._power = powers.sum() / (self._sources * self._frames * self._bins)
        self._block_bins = max(_CELLS_IN_A_BLOCK // self._frames // GROUP, 1) * GROUP
        self._costs: tuple[float, ...] = ()
        self._done = 0.0
        self.state = IlrmaState("Analysing", ())

    def steps(self) -> Steps[Filters]:
        """Yields after each iteration, and within those that take long."""
        gain = np.float32(self._power**-0.5)
        self._blocks = yield from self._map_in_steps(
            lambda bins: BinBlock(self._spectra[:, self._audible, bins] * gain, bins),
            [slice(*span) for span in spans(0, self._bins, self._block_bins)],
        )
        del self._spectra
        self._bin_weights = np.concatenate([block.bin_weights for block in self._blocks])
        if self._atoms:
            yield from self._auxiva(_AUXIVA_START * (min(self._sources, 4) - 1), 0.12)
            yield from self._ilrma(0.12)
        else:
            yield from self._auxiva(self._iterations, 1)
        return self._filters()

    def _map_in_steps(self, job: Callable[[U], T], items: list[U]) -> Steps[list[T]]:
        results: list[T] = []
        cells = min(self._block_bins, self._bins) * self._frames * self._sources**2 // 2
        for first, last in spans(0, len(items), max(_CELLS_IN_A_STEP // cells, 2)):
            if first:
                yield self._done
            with serial_blas():
                results += parallel_map(job, items[first:last])
        return results

    def _auxiva(self, iterations: int, end: float) -> Steps[None]:
        for iteration in range(1, iterations + 1):
            sums = yield from self._map_in_steps(BinBlock.frame_power, self._blocks)
            power = np.sum(sums, axis=0)[:, None] / self._bin_weights.sum()
            yield from self._update_unmixing(BinBlock.project_by_frame_power, power)
            if iteration % _PERMUTATION_INTERVAL == 0 or iteration == iterations:
                yield from self._solve_permutations()
            self._done = end * iteration / iterations
            self.state = IlrmaState(f"AuxIVA, iteration {iteration} of {iterations}", self._costs)
            yield self._done

    def _ilrma(self, start: float) -> Steps[None]:
        generator, total = np.random.default_rng(self._seed), self._iterations
        activations, atoms = (
            generator.uniform(0.1, 1, (self._sources, *shape)).astype(np.float32)
            for shape in ((self._atoms, self._frames), (self._bins, self._atoms))
        )
        atoms = atoms.mT.copy()  # (sources, atoms, bins)
        for iteration in range(1 - _WARM_UP, total + 1):
            if 0 < iteration < total and iteration % _PERMUTATION_INTERVAL == 0:
                moved = yield from self._solve_permutations()
                # The atoms of those bins describe another source now, so they start afresh.
                atoms[..., moved] = 1 / self._atoms
                for _ in range(2 * moved.any()):
                    self._update_nmf(atoms, activations, only_atoms=True)
            stage = "Learning the spectra"
            if iteration > 0:
                stage = f"ILRMA, iteration {iteration} of {total}"
                yield from self._update_unmixing(BinBlock.project_by_model, atoms, activations)
            self._update_nmf(atoms, activations)
            means = activations.mean(axis=2, keepdims=True) + TINY
            activations, atoms = activations / means, atoms * means
            all_frames = np.zeros((self._sources, self._atoms, len(self._audible)), np.float32)
            all_frames[:, :, self._audible] = activations
            self._done = start + (1 - start) * (iteration + _WARM_UP) / (total + _WARM_UP)
            self.state = IlrmaState(stage, self._costs, self._unmixing(), atoms.copy(), all_frames)
            yield self._done

    def _update_unmixing(self, project: Callable[..., float], *model: Floats) -> Steps[None]:
        costs = yield from self._map_in_steps(lambda block: project(block, *model), self._blocks)
        self._costs += (sum(costs) / (self._bins * self._sources),)

    def _update_nmf(self, atoms: Floats, activations: Floats, only_atoms: bool = False) -> None:
        def update(k: int) -> None:
            powers = [block.power[k] for block in self._blocks]
            descent = DenseDescent(powers, activations[k], atoms[k], Beta.IS, self._bin_weights)
            descent.iterate(learn_atoms=not only_atoms)
            atoms[k], activations[k] = descent.activations, descent.atoms

        with serial_blas():
            parallel_map(update, range(self._sources))

    def _solve_permutations(self) -> Steps[Booleans]:
        mixing = np.linalg.inv(self._unmixing())
        series = np.zeros((-(-self._bins // GROUP) * GROUP, self._sources, self._frames), "f4")

        def describe(block: BinBlock) -> None:
            series[block.bins] = block.dominance(mixing[block.bins])

        yield from self._map_in_steps(describe, self._blocks)
        steps = solve_permutations(series, mixing, self._bin_weights)
        order = yield from portion(steps, self._done, self._done)
        yield from self._map_in_steps(lambda block: block.reorder(order[block.bins]), self._blocks)
        return (order != np.arange(self._sources)).any(axis=1)

    def _unmixing(self) -> Complexes:
        return np.concatenate([block.unmixing for block in self._blocks])

    def _filters(self) -> Filters:
        mixing = np.concatenate([block.mixing() for block in self._blocks])
        outputs = np.concatenate([block.power.mean(axis=2) for block in self._blocks], axis=1)
        energies = (image_gains(mixing) * outputs).sum(axis=1)
        order = np.argsort(-energies, kind="stable")
        model = self.state.model()
        return Filters(
            self._unmixing()[:, order],
            mixing[:, :, order],
            energies[order] / energies.sum(),
            model[0][order] * np.float32(self._power) if model else None,
            model[1][order] if model else None,
            np.array(self._costs),
        )


def _audible_frames(powers: Floats) -> Booleans:
    """Which frames are not pauses.

    The model gives quiet frames the most weight, so with pauses it would unmix the room's hiss.
    """
    present = np.sort(powers[powers > 0])
    noise_floor, loud = np.percentile(present, [5, 95])
    pause = np.clip(2 * noise_floor, 2e-3 * loud, 5e-2 * loud)
    return powers >= min(pause, present[-min(_LEAST_FRAMES, len(present))])


def ilrma(
    x: ArrayLike, window: int = 6144, *, atoms: int = 8, iterations: int = 30, seed: int = 0
) -> Floats:
    """Unmix `x` (frames, channels) into one source for each microphone.

    Returns their images (sources, frames, channels), loudest first, which sum to `x`. `window`, in
    samples, should be about as long as the reverberation. `atoms=0` gives AuxIVA.
    """
    require_count("window", window, 16, 1 << 20)
    require_count("atoms", atoms, 0, 256)
    require_count("iterations", iterations, 1, 1_000_000)
    require_count("seed", seed, 0, 2**63 - 1)
    samples = checked_channels(x, 4 * window)
    offset = offset_of(samples)
    samples = samples - offset
    peak = float(np.abs(samples).max())
    stft, signal = Stft(window // 4 * 4, window // 4), ArraySignal(samples / peak, 1)
    spectra = stft.spectra(signal, 0, stft.frame_count(signal.frames))
    fit = finish(IlrmaSolver(spectra, atoms, iterations, seed).steps())
    each = (image_filters(fit.unmixing, fit.mixing, row) for row in np.eye(signal.channels))
    images = np.stack([stft.samples(filtered(m, spectra), 0, 0, len(samples)) for m in each])
    return peak * images + offset / len(images)
