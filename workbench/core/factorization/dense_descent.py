"""The multiplicative updates on an ordinary array, with BLAS for the matrix products.

PLCA and ILRMA use this in place of `TiledDescent`. ILRMA has a new V at every iteration, so cutting
it into tiles would take longer than the update. With the 20 to 40 atoms of PLCA, BLAS is quicker
than the tiled kernel on a processor without AVX-512.
"""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.descent import TINY, Descent
from workbench.core.factorization.kernel import Beta, UpdateTerms
from workbench.core.threads import parallel_map


class DenseDescent(Descent):
    """Kullback-Leibler or Itakura-Saito updates. The cost is not computed, and reads 0.

    `stretches` are V' cut along time, each (frames, bins) and small enough to stay in the cache.
    `weights` broadcasts to (components, frames), and is how much each activation counts in the
    update of the atoms. An atom whose weights are all zero stays as it is.
    """

    def __init__(
        self, stretches: Sequence[Floats], atoms: Floats, h: Floats, beta: Beta, weights: Floats
    ) -> None:
        super().__init__(atoms, h, beta, accelerated=False)
        self._weights, self._takes_root = weights, False  # as PLCA and ILRMA were published
        stops = np.cumsum([len(v) for v in stretches])
        self._parts = [(v, slice(n - len(v), n)) for v, n in zip(stretches, stops, strict=True)]

    def _activation_terms(self, activations: Floats) -> UpdateTerms:
        def terms(part: tuple[Floats, slice]) -> tuple[Floats, Floats]:
            v, frames = part
            return self._terms(v.T, (activations[:, frames].T @ self.atoms).T, self.atoms)

        numerators, denominators = zip(*parallel_map(terms, self._parts), strict=True)
        denominator = denominators[0] if self.beta is Beta.KL else np.hstack(denominators)
        return UpdateTerms(np.hstack(numerators), denominator, 0)

    def _atom_terms(self, atoms: Floats) -> UpdateTerms:
        def terms(part: tuple[Floats, slice]) -> tuple[Floats, Floats]:
            v, frames = part
            return self._terms(v, self.activations[:, frames].T @ atoms, weighted[:, frames])

        weighted = self.activations * self._weights
        numerators, denominators = zip(*parallel_map(terms, self._parts), strict=True)
        return UpdateTerms(np.sum(numerators, 0) + TINY, np.sum(denominators, 0) + TINY, 0)

    def _terms(self, v: Floats, model: Floats, other: Floats) -> tuple[Floats, Floats]:
        """The numerator `other @ (V * L^(β-2))` and the denominator `other @ L^(β-1)`.

        The `model` L is overwritten.
        """
        if self.beta is Beta.KL:
            return other @ np.divide(v, model, out=model), other.sum(axis=1, keepdims=True)
        inverse = np.divide(1, model, out=model)
        denominator = other @ inverse
        return other @ np.multiply(np.square(inverse, out=model), v, out=model), denominator
