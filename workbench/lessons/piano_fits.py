"""Three NMF fits of one spectrogram from one start, with a name for each of their components."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.nmf import NmfSolver, NmfState
from workbench.core.grouping.matching import cosines
from workbench.core.signal import Signal
from workbench.core.synthesis.studies import CHORD_TIMES, RATE, chords
from workbench.display.figures import ColourKey
from workbench.lessons.computing import resumable
from workbench.lessons.experiment import SessionTemplate
from workbench.lessons.mixtures import Mixture, component_spectrograms, own_mixture, part_names
from workbench.lessons.own_sounds import OwnSound
from workbench.methods.factorization.result import FactorResult, factor_pictures
from workbench.methods.method import REST, Outcome
from workbench.methods.pictures import Replay

FITS = {"euclidean": "Euclidean", "kl": "Kullback-Leibler", "is": "Itakura-Saito"}
ITERATIONS = 300
STOPS = (*range(30), *range(30, 60, 2), *range(60, 100, 5), *range(100, ITERATIONS + 1, 20))
SEED = 3
SECONDS = 8.0  # of the user's recording
HAMMER = 6  # the colour that marks a component as hammer noise
_START = "random"  # the only start that is the same for magnitude and power spectrograms
_BROAD_HERTZ = 300  # wider is broadband: one partial fills about 60 Hz, and a whole note under 250
_LEAST_SIMILARITY = 0.5  # a spectrum counts as a note's if their cosine similarity is at least this


@lru_cache(8)
def piano(octave: int = 0, window: float = 64, own: OwnSound | None = None) -> Mixture:
    """The synthetic piano, or the user's sound in its place."""
    if own:
        return own_mixture(own, SECONDS, window)
    return Mixture(chords(octave), window, (150 * 2.0**octave, 6000 * 2.0**octave))


@dataclass(frozen=True, eq=False)
class LabelledFit:
    """Every iteration of one fit. The last decides each component's order, name and colour."""

    mixture: Mixture
    divergence: str
    states: list[NmfState]
    order: list[int]
    names: list[str]
    colours: list[ColourKey]

    @property
    def power(self) -> int:
        return 2 if self.divergence == "is" else 1

    def factors(self, iteration: int = ITERATIONS) -> tuple[Floats, Floats]:
        fit = self.states[iteration].factorization()
        return fit.w[:, self.order], fit.h[self.order]

    def mask(self, components: list[int], iteration: int = ITERATIONS) -> Floats:
        """The share of W H that these components have in each cell."""
        w, h = self.factors(iteration)
        return w[:, components] @ h[components] / (w @ h)

    def outcome(self, iteration: int, signal: Signal) -> Outcome:
        """This fit as Separate takes it: a source for each named component, spares in Rest."""
        stft = self.mixture.stft
        snapshots = {
            n: Replay.shrunk(factor_pictures(*self.factors(n), self.power, stft, RATE))
            for n in sorted(Replay.schedule(iteration))
            if n <= iteration
        }
        result = FactorResult(
            signal, stft, *self.factors(iteration), power=self.power, scale=1.0,
            costs=np.array(self.states[iteration].costs), replay=Replay.of(snapshots),
        )  # fmt: skip
        owners = tuple(colour if isinstance(colour, int) else REST for colour in self.colours)
        names = {n: self.names[owners.index(n)] for n in owners if n != REST}
        return Outcome(result, owners, names=names)


@resumable
def fitted(
    own: OwnSound | None, divergence: str, components: int, seed: int
) -> Iterator[LabelledFit | None]:
    mixture, states = piano(own=own), []
    v = mixture.v**2 if divergence == "is" else mixture.v
    solver = NmfSolver(v, components, divergence, ITERATIONS, seed, start=_START, accelerated=False)
    for _ in solver.steps():
        states.append(solver.state)
        yield None
    if own:
        last = states[-1].factorization()
        order = mixture.by_energy(component_spectrograms(last.w, last.h))
        names = part_names(components)
        yield LabelledFit(mixture, divergence, states, order, names, list(range(components)))
    else:
        yield _labelled(mixture, divergence, states)


def template_of(
    fits: list[LabelledFit], own: OwnSound | None, seed: int, iteration: int
) -> SessionTemplate:
    """A template that opens these fits in Separate, as they are at `iteration`."""
    shared: dict[str, object] = {"components": len(fits[0].order), "sources": 0, "window": 64}
    shared |= {"iterations": max(iteration, 1), "start": _START, "updates": "plain", "seed": seed}
    runs = [("nmf", {**shared, "divergence": fit.divergence}) for fit in fits]
    template = fits[0].mixture.template(own.name if own else "Piano notes", *runs)
    return replace(template, fitted=[partial(fit.outcome, iteration) for fit in fits])


def _bandwidths(mixture: Mixture, w: Floats, h: Floats) -> Floats:
    """Each component's bandwidth in Hz: that of a flat spectrum with the same entropy."""
    parts = component_spectrograms(w, h)
    spectra = np.square(mixture.v * (parts / parts.sum(axis=0)), dtype=float).sum(axis=2) + 1e-30
    shares = spectra / spectra.sum(axis=1, keepdims=True)
    return np.exp(-(shares * np.log(shares)).sum(axis=1)) * RATE / mixture.stft.size


def _labelled(mixture: Mixture, divergence: str, states: list[NmfState]) -> LabelledFit:
    """Name each component as one of the notes, as hammer noise or as a spare."""
    fit, root = states[-1].factorization(), 0.5 if divergence == "is" else 1
    order = mixture.order_of(fit.w**root)
    similarity = cosines(fit.w.T[order] ** root, mixture.part_spectra)
    since = np.arange(fit.h.shape[1])[:, None] * mixture.stft.hop / RATE - CHORD_TIMES
    struck, energies = ((since > -0.035) & (since < 0.07)).any(axis=1), fit.h[order] ** (2 * root)
    # Hammer noise sounds only when a chord is struck, is broadband, and resembles no note.
    brief = energies[:, struck].sum(axis=1) > 0.8 * energies.sum(axis=1)
    broad = _bandwidths(mixture, fit.w, fit.h)[order] > _BROAD_HERTZ
    hammers = brief & broad & (similarity.max(axis=1) < _LEAST_SIMILARITY)
    names: list[str] = []
    colours: list[ColourKey] = []
    for k, hammer in enumerate(hammers):
        is_note = k < 4 and similarity[k, k] >= _LEAST_SIMILARITY
        name = "hammer" if hammer else mixture.names[k] if is_note else "spare"
        repeats = sum(each.startswith(name) for each in names)
        names.append(f"{name} {repeats + 1}" if name in names else name)
        colours.append(HAMMER if hammer else k if is_note else "wave")
    return LabelledFit(mixture, divergence, states, order, names, colours)
