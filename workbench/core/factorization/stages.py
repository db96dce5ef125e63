"""Coarse to fine: the smaller copies of a spectrogram that an accelerated NMF fits first.

The atoms converge as well on every few frames as on all. For the Kullback-Leibler cost, bins can
be summed into bands too: if the atoms share one shape within each band, the cost on the bins is
that on the bands plus a constant. The last iterations always see the whole spectrogram.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.downsampling import BinGroups, equal_bands
from workbench.core.factorization.kernel import Beta

_LEAST_SIZE, _SIZE_PER_COMPONENT = 250, 12  # frames, and bands, of the first stage
_COARSE_ITERATIONS = 50
_WIDEST_STRIDE = 8
# Each stage's bands as a multiple of the least size, the power of the stride, and its iterations.
_KL_STAGES = ((1, 1, 60), (1.5, 0.5, 30), (2, 0, 10))
_KL_ITERATIONS = 120  # in a fit with fewer, each stage is shorter in proportion
_LIFT = np.float32(0.01)


@dataclass(frozen=True, eq=False)
class CoarseStage:
    """Some iterations on one frame of every `stride`, with the bins summed into `bands`."""

    iterations: int
    spectrum: Floats  # the whole spectrogram's mean frame; positive
    stride: int = 1
    bands: BinGroups | None = None
    averages: bool = False  # whether frames are averaged rather than skipped

    @property
    def is_whole(self) -> bool:
        return self.stride == 1 and self.bands is None

    @property
    def size(self) -> float:
        """Its share of the whole spectrogram's cells."""
        return (len(self.bands.widths) / len(self.spectrum) if self.bands else 1) / self.stride

    def shrunk(self, v: Floats) -> Floats:
        """This stage's copy of the spectrogram."""
        frames = v[:, :: self.stride]
        if self.averages:
            frames = frames.copy()
            for offset in range(1, self.stride):
                later = v[:, offset :: self.stride]
                frames[:, : later.shape[1]] += later
            frames /= np.float32(self.stride)
        return self.bands.pool(frames) if self.bands else frames

    def atoms_on_bins(self, atoms: Floats) -> Floats:
        return self.bands.spread(atoms, self.spectrum) if self.bands else atoms

    def start_from(
        self, earlier: "CoarseStage", atoms: Floats, activations: Floats, frames: int
    ) -> tuple[Floats, Floats]:
        """The factors of an `earlier` stage, at the size of this one, which has `frames` frames.

        A finer copy may hold sounds that the coarser one lacks, so nothing starts at zero.
        """
        if earlier.bands:
            atoms = earlier.atoms_on_bins(atoms)
            atoms += atoms.sum(axis=1, keepdims=True) * (
                _LIFT / self.spectrum.sum() * self.spectrum
            )
            atoms = self.bands.pool(atoms.T).T if self.bands else atoms
        if earlier.stride > self.stride:
            times, known = self._times(frames), earlier._times(activations.shape[1])
            activations = np.array(
                [np.interp(times, known, row) for row in activations], np.float32
            )
            activations += _LIFT * activations.mean(axis=1, keepdims=True)
        return atoms, activations

    def _times(self, frames: int) -> Floats:
        """Where its frames lie among those of the whole spectrogram."""
        return np.arange(frames) * self.stride + self.averages * (self.stride - 1) / 2


def coarse_stages(
    v: Floats, frame_sums: Floats, spectrum: Floats, components: int, beta: Beta, iterations: int
) -> list[CoarseStage]:
    """The stages that come before the whole spectrogram in a fit of so many `iterations`."""
    least = max(_LEAST_SIZE, _SIZE_PER_COMPONENT * components)
    stride = min(len(frame_sums) // least, _WIDEST_STRIDE)
    # Use all frames if the sampled ones would miss a brief sound in silence.
    if stride < 2 or not 0.5 < frame_sums[::stride].mean() / frame_sums.mean() < 2:
        return []
    if beta is Beta.KL and iterations >= _KL_ITERATIONS // 2 and _neighbours_are_alike(v):
        stages = [
            CoarseStage(
                count * min(iterations, _KL_ITERATIONS) // _KL_ITERATIONS,
                spectrum,
                round(stride**power),
                equal_bands(spectrum, int(size * least)) if size * least < len(spectrum) else None,
            )
            for size, power, count in _KL_STAGES
        ]
    else:
        # A few loud frames dominate the Euclidean cost, and a stride in step with the beat would
        # miss them.
        count = min(iterations // 2, _COARSE_ITERATIONS)
        stages = [CoarseStage(count, spectrum, stride, averages=beta is Beta.EUCLIDEAN)]
    return [stage for stage in stages if stage.iterations and not stage.is_whole]


def _neighbours_are_alike(v: Floats) -> bool:
    """Whether neighbouring rows differ less than distant ones, as the bins of a spectrogram do."""
    some = v[:, :: v.shape[1] // 32]
    near, far = (np.abs(some[gap:] - some[:-gap]).sum() for gap in (1, 8))
    return bool(near < 0.8 * far)
