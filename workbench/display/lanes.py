"""The rows of the dictionary and activation viewers: sorted, collapsed and scaled to fit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.document.fit import Components
from workbench.document.source import Source
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.pictures import Factors

ORDERS: Mapping[str, str] = {
    "source": "Source",
    "number": "Number",
    "energy": "Energy",
    "pitch": "Pitch",
    "entry": "First entry",
}


@dataclass(frozen=True)
class Lane:
    atoms: tuple[int, ...]
    components: frozenset[int]
    source: Source | None  # None while a fit has no grouping yet
    number: str
    label: str = ""
    share: float | None = None
    collapsed: bool = False


class Lanes:
    """One lane to an atom, or to a collapsed source. Without a `routing` they are only numbered."""

    def __init__(
        self,
        factors: Factors,
        routing: tuple[Version, Step] | None,
        order: str,
        collapsed: Collection[int],
    ) -> None:
        self.factors = factors
        owners = factors.owners.tolist()
        if routing is None:
            self.lanes = [Lane((a,), frozenset(), None, str(a + 1)) for a in range(len(owners))]
            return
        version, step = routing
        assert step.result
        self.lanes, descriptions = [], step.result.descriptions
        folded = set()
        for atom in self._sorted(version, step, order):
            component, source = owners[atom], version.source_of(step, owners[atom])
            if source.id not in collapsed:
                about = descriptions[component]
                alone = owners.count(component) == 1
                share = about.share if alone else None
                label = about.label if alone else f"spectrum {owners[: atom + 1].count(component)}"
                number, members = str(step.numbers[component]), frozenset({component})
                self.lanes.append(Lane((atom,), members, source, number, label, share))
            elif source.id not in folded:
                folded.add(source.id)
                members = frozenset(step.members(source.id))
                atoms = tuple(a for a, owner in enumerate(owners) if owner in members)
                share = sum(descriptions[k].share for k in members)
                self.lanes.append(Lane(atoms, members, source, "Σ", source.name, share, True))

    def _sorted(self, version: Version, step: Step, order: str) -> list[int]:
        assert step.result
        factors, owners = self.factors, self.factors.owners
        if order == "source":
            rank = {track.id: index for index, track in enumerate(version.mixer_sources(step))}
            keys = np.array([rank.get(owner, len(rank)) for owner in step.owners])[owners]
        elif order == "energy":
            keys = -np.array([about.share for about in step.result.descriptions])[owners]
        elif order == "pitch":
            power = np.square(factors.atoms, dtype=float).reshape(*factors.atoms.shape[:2], -1)
            spectra = power.sum(axis=2) + 1e-60
            keys = np.log(factors.frequencies + 20) @ spectra / spectra.sum(axis=0)
        elif order == "entry":
            loud = np.abs(factors.activations) >= factors.envelope.peaks[:, None] / 2
            keys = loud.argmax(axis=1)
        else:
            keys = np.zeros(len(owners))
        return np.lexsort((np.array(step.numbers)[owners], keys)).tolist()

    def spectra(self, lanes: list[Lane], bands: Floats) -> list[Floats]:
        """For each lane (bands, lags) from -1 to 1, compressed so that faint partials show."""
        pooled = self.factors.spectra_in(bands).reshape(
            len(bands) - 1, len(self.factors.owners), -1
        )
        peaks = np.abs(self.factors.atoms).reshape(len(self.factors.atoms), pooled.shape[1], -1)
        spectra = []
        for lane in lanes:
            atoms = list(lane.atoms)
            weights = self.factors.envelope.peaks[atoms, None].astype(float)
            peak = (peaks[:, atoms] * weights).sum(axis=1).max()
            spectrum = (pooled[:, atoms] * weights).sum(axis=1) / (peak + 1e-60)
            spectra.append(np.sign(spectrum) * np.sqrt(np.minimum(np.abs(spectrum), 1)))
        return spectra

    def activations(self, lanes: list[Lane], times: Floats) -> list[Floats]:
        """For each lane a curve from -1 to 1, on a scale that does not change with the zoom."""
        factors = self.factors
        pooled = factors.activations_in(times)
        curves = []
        for lane in lanes:
            atoms = list(lane.atoms)
            if len(atoms) == 1:
                curves.append(pooled[atoms[0]] / (factors.envelope.peaks[atoms[0]] + 1e-30))
                continue
            sizes = np.abs(factors.atoms[:, atoms]).sum(axis=0).reshape(len(atoms), -1).sum(axis=1)
            peak = np.abs(factors.envelope.coarsest[:, atoms] @ sizes).max()
            curves.append(np.clip(sizes @ pooled[atoms] / (peak + 1e-30), -1, 1))
        return curves


def components_at(
    components: Components, time: float, low: float, high: float
) -> list[tuple[int, float]]:
    """Those that sound at a time between two frequencies, strongest first, with their shares."""
    basis, result = components.fit.basis, components.result
    if not basis.span[0] <= time * basis.input.rate < basis.span[1]:
        return []
    times = np.array([-0.002, 0.002]) + time - basis.start_seconds
    levels = result.levels(np.eye(result.components, dtype="f4"), times, np.array([low, high]))
    if levels is None or not levels.any():
        return []
    shares = levels.ravel() / levels.sum()
    return [(k, float(shares[k])) for k in np.argsort(-shares).tolist()]
