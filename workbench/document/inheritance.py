"""Matching a step's new components to its old ones, when the step is fitted anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from workbench.core.arrays import Floats
from workbench.document.fit import Fit
from workbench.methods.pictures import Factors


@dataclass(frozen=True)
class Inheritance:
    nearest: Sequence[int]  # for each new component, the old one that is most like it
    pairs: Mapping[int, int]  # the best one-to-one matching, from new to old

    def numbers(self, old: Sequence[int]) -> tuple[int, ...]:
        """A matched component keeps its number."""
        spare = count(max(old) + 1)
        return tuple(
            old[self.pairs[k]] if k in self.pairs else next(spare) for k in range(len(self.nearest))
        )


def inheritance(new: Fit, old: Fit) -> Inheritance | None:
    """None unless each component of both is one atom, by which they can be matched."""
    from workbench.core.grouping.matching import cosines, match_components  # it loads scipy

    rate = new.basis.input.rate
    bands = np.geomspace(30, rate / 2, 300)
    start, stop = (
        max(new.basis.span[0], old.basis.span[0]),
        min(new.basis.span[1], old.basis.span[1]),
    )
    times = np.linspace(start, stop, min(max((stop - start) * 20 // rate, 2), 4000)) / rate
    spectra: list[Floats] = []
    activations: list[Floats] = []
    for fit in (new, old):
        factors = fit.result.pictures.get(Factors)
        if factors is None or len(factors.owners) != fit.result.components:
            return None
        atoms = np.abs(factors.spectra_in(bands)).reshape(len(bands) - 1, len(factors.owners), -1)
        spectra.append(atoms.sum(axis=2).T.astype(float))
        if start < stop:
            own = factors.activations_in(times - fit.basis.start_seconds)
            activations.append(np.abs(own, dtype=float))
    # High where the spectra agree and, in the time that both fits cover, the activations too.
    similarity = cosines(*spectra) * (cosines(*activations) if activations else 1)
    nearest, pairs = match_components(similarity)
    return Inheritance(nearest.tolist(), pairs)
