"""NMF on four piano notes, by three measures of fit (Févotte, Bertin and Durrieu 2009)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.nmf import NmfSolver, NmfState
from workbench.core.grouping.matching import cosines
from workbench.core.signal import Signal
from workbench.core.synthesis.instruments import hertz
from workbench.core.synthesis.studies import CHORD_NOTES, CHORD_TIMES, RATE, chords
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    Handout,
    remembered,
    seed_slider,
    shown,
    slider,
)
from workbench.lessons.figures import (
    Axis,
    Band,
    Colour,
    Figure,
    Line,
    Points,
    Sound,
    Stack,
    above,
    beside,
)
from workbench.lessons.mixtures import Mixture, best_nmf, parts_of
from workbench.lessons.sweeps import Curves, Measuring, swept
from workbench.methods.factorization.result import FactorResult, factor_pictures
from workbench.methods.method import REST, Outcome
from workbench.methods.pictures import Replay

FITS = {"euclidean": "Euclidean", "kl": "Kullback-Leibler", "is": "Itakura-Saito"}
_START = "random"  # the one kind that is the same for magnitudes and powers
_ITERATIONS = 300
_STOPS = (*range(30), *range(30, 60, 2), *range(60, 100, 5), *range(100, _ITERATIONS + 1, 20))
_WINDOWS = (8, 16, 32, 64, 128, 256, 512)
_HAMMER = 6  # its colour
_BROAD_HERTZ = 300  # one partial fills about 60 Hz, and a whole note under 250
_ALIKE = 0.5  # the cosine from which a spectrum is a note's


@lru_cache(8)
def piano(octave: int = 0, window: float = 64) -> Mixture:
    return Mixture(chords(octave), window, (150 * 2.0**octave, 6000 * 2.0**octave))


@dataclass(frozen=True, eq=False)
class _Fit:
    """The components are ordered, named and coloured by what they are at the end."""

    divergence: str
    states: list[NmfState]
    order: list[int]
    names: list[str]
    colours: list[Colour]

    def factors(self, iteration: int) -> tuple[Floats, Floats]:
        fit = self.states[iteration].factorization()
        return fit.w[:, self.order], fit.h[self.order]

    def outcome(self, iteration: int, signal: Signal) -> Outcome:
        """For Separate: a source for each note and for the hammer, and the spares in Rest."""
        stft, power = piano().stft, 2 if self.divergence == "is" else 1
        snapshots = {
            n: Replay.shrunk(factor_pictures(*self.factors(n), power, stft, RATE))
            for n in sorted(Replay.schedule(iteration))
            if n <= iteration
        }
        result = FactorResult(
            signal, stft, *self.factors(iteration), power=power, scale=1.0,
            costs=np.array(self.states[iteration].costs), replay=Replay.of(snapshots),
        )  # fmt: skip
        owners = tuple(colour if isinstance(colour, int) else REST for colour in self.colours)
        names = {n: self.names[owners.index(n)] for n in owners if n != REST}
        return Outcome(result, owners, names=names)


@remembered
def _fits(components: int, seed: int) -> Iterator[list[_Fit] | None]:
    mixture, fits = piano(), []
    for divergence in FITS:
        v = mixture.v**2 if divergence == "is" else mixture.v
        solver = NmfSolver(
            v, components, divergence, _ITERATIONS, seed, start=_START, accelerated=False
        )
        states = []
        for _ in solver.steps():
            states.append(solver.state)
            yield None
        fits.append(_named(mixture, divergence, states))
        yield list(fits)


def _bandwidths(mixture: Mixture, w: Floats, h: Floats) -> Floats:
    """How many hertz each component's sound fills: the width of a flat band of equal entropy."""
    parts = parts_of(w, h)
    spectra = np.square(mixture.v * (parts / parts.sum(axis=0)), dtype=float).sum(axis=2) + 1e-30
    shares = spectra / spectra.sum(axis=1, keepdims=True)
    return np.exp(-(shares * np.log(shares)).sum(axis=1)) * RATE / mixture.stft.size


def _named(mixture: Mixture, divergence: str, states: list[NmfState]) -> _Fit:
    fit, root = states[-1].factorization(), 0.5 if divergence == "is" else 1
    order = mixture.order_of(fit.w**root)
    likeness = cosines(fit.w.T[order] ** root, mixture.part_spectra)
    since = np.arange(fit.h.shape[1])[:, None] * mixture.stft.hop / RATE - CHORD_TIMES
    struck, energies = ((since > -0.035) & (since < 0.07)).any(axis=1), fit.h[order] ** (2 * root)
    # A hammer sounds only as a chord is struck, and is broadband, and has the spectrum of no note.
    brief = energies[:, struck].sum(axis=1) > 0.8 * energies.sum(axis=1)
    broad = _bandwidths(mixture, fit.w, fit.h)[order] > _BROAD_HERTZ
    hammers = brief & broad & (likeness.max(axis=1) < _ALIKE)
    names: list[str] = []
    colours: list[Colour] = []
    for k, hammer in enumerate(hammers):
        is_note = k < 4 and likeness[k, k] >= _ALIKE
        name = "hammer" if hammer else mixture.names[k] if is_note else "spare"
        names.append(
            name if name not in names else f"{name} {sum(n.startswith(name) for n in names) + 1}"
        )
        colours.append(_HAMMER if hammer else k if is_note else "wave")
    return _Fit(divergence, states, order, names, colours)


def _hammer(fit: _Fit) -> Floats:
    """The mask of its hammer components."""
    parts = parts_of(*fit.factors(_ITERATIONS))
    return parts[np.equal(np.array(fit.colours, object), _HAMMER)].sum(axis=0) / parts.sum(axis=0)


@dataclass(frozen=True)
class _ThreeFits(Experiment):
    components: int = slider(6, "Components", "Four go to the notes.", range(4, 9))
    seed: int = seed_slider(3)

    def boards(self) -> Boards:
        return shown(_fits(self.components, self.seed), self._board)

    @property
    def _shown_iteration(self) -> int:
        return _ITERATIONS

    def _column(self, fit: _Fit) -> Stack:
        raise NotImplementedError

    def _board(self, fits: list[_Fit]) -> Board:
        layout = beside(*map(self._column, fits), *[None] * (len(FITS) - len(fits)))
        if len(fits) < len(FITS):
            return Board(layout, "Fitting…", sounds=self._sounds(fits))
        return Board(layout, *self._finding(fits), self._sounds(fits), self._handout(fits))

    def _sounds(self, fits: list[_Fit]) -> list[Sound]:
        return [piano().sound] + [
            piano().heard(f"hammer, {FITS[fit.divergence]}", partial(_hammer, fit), _HAMMER)
            for fit in fits
            if "hammer" in fit.names
        ]

    def _handout(self, fits: list[_Fit]) -> Handout:
        shared = {"components": self.components, "sources": 0, "window": 64, "seed": self.seed}
        shared |= {"iterations": max(self._shown_iteration, 1)}
        runs = [
            ("nmf", {**shared, "divergence": d, "start": _START, "updates": "plain"}) for d in FITS
        ]
        fitted = [partial(fit.outcome, self._shown_iteration) for fit in fits]
        return replace(piano().handout("Piano notes", *runs), fitted=fitted)

    def _finding(self, fits: list[_Fit]) -> tuple[str, dict[str, Any]]:
        finders = [FITS[fit.divergence] for fit in fits if "hammer" in fit.names]
        others = [name for name in FITS.values() if name not in finders]
        who = " and ".join(finders) if finders and others else "every fit" if finders else "no fit"
        words = (
            f"After all {_ITERATIONS} iterations, the hammer gets a component of its own from {who}"
        )
        words += f", but not from {' or '.join(others)}." if finders and others else "."
        for fit in fits:
            if lost := [note for note in piano().names if note not in fit.names]:
                words += f" {FITS[fit.divergence]} loses {' and '.join(lost)}."
        if self._shown_iteration < _ITERATIONS:
            words = f"This is iteration {self._shown_iteration}. {words}"
        return words, {"components": {fit.divergence: fit.names for fit in fits}}


@dataclass(frozen=True)
class SideBySide(_ThreeFits):
    iteration: int = slider(_ITERATIONS, "Iteration", "Scrub through the three fits.", _STOPS)
    plays = "iteration"

    @property
    def _shown_iteration(self) -> int:
        return self.iteration

    def _board(self, fits: list[_Fit]) -> Board:
        board = super()._board(fits)
        costs = {fit.divergence: fit.states[self.iteration].costs[-1] for fit in fits}
        return replace(board, results=board.results and {**board.results, "costs": costs})

    def _column(self, fit: _Fit) -> Stack:
        root, costs = 0.5 if fit.divergence == "is" else 1, np.array(fit.states[-1].costs)
        costs, now = costs / costs[0], self.iteration
        lanes = piano().factors(
            FITS[fit.divergence], *fit.factors(now), fit.names, fit.colours, root
        )
        cost = Figure(
            "Cost, as a share of its start",
            Axis("iteration", (0, _ITERATIONS)),
            Axis("cost", log=True),
            Line(np.arange(len(costs)), costs, "accent"),
            Points([now], [costs[now]], "text", shape="dot"),
        )
        return above(*lanes, cost, shares=(10, 10, 6))


@dataclass(frozen=True)
class Hammer(_ThreeFits):
    def _column(self, fit: _Fit) -> Stack:
        mixture, parts = piano(), parts_of(*fit.factors(_ITERATIONS))
        spare = mixture.v * parts[4:].sum(axis=0) / parts.sum(axis=0)
        models, colours = (parts[4:], fit.colours[4:]) if len(parts) > 4 else (None, [0])
        return above(
            mixture.spectrogram(FITS[fit.divergence], parts, fit.colours),
            mixture.spectrogram("Beyond the four notes", models, colours, spare),
        )


def _notes(mixture: Mixture) -> Generator[None, None, tuple[Floats, Floats, float]]:
    """W and H of the four notes and a spare component, and the notes' mean SI-SDR."""
    fit = yield from best_nmf(mixture.v, 5)
    parts = parts_of(fit.w, fit.h)
    order, scores = mixture.scored(mixture.separated(parts))
    return fit.w[:, order], fit.h[order], float(np.mean(scores))


@remembered
def _by_window(octave: int) -> Iterator[Curves | None]:
    def measure(window: int, _: int) -> Measuring:
        return (yield from _notes(piano(octave, window)))[2:]

    return swept(_WINDOWS, ["SI-SDR"], measure)


@dataclass(frozen=True)
class WindowLength(Experiment):
    window: int = slider(32, "Window", "The length of each spectrum's window.", _WINDOWS, "ms")
    octave: int = slider(-2, "Octave", "Move the four notes down.", (-2, -1, 0))

    def boards(self) -> Boards:
        mixture = piano(self.octave, self.window)
        w, h, score = yield from _notes(mixture)
        gap = float(np.diff([hertz(note + 12 * self.octave) for note in CHORD_NOTES]).min())
        words = (
            f"A window of {self.window} ms blurs each partial over {2000 / self.window:.0f} Hz, "
            f"and the closest notes are {gap:.0f} Hz apart. Their SI-SDR is {score:.1f} dB."
        )
        names, colours = [*mixture.names, "spare"], (0, 1, 2, 3, "wave")
        picture = mixture.spectrogram("The notes that NMF finds", parts_of(w, h), colours)
        lanes = above(*mixture.factors("NMF", w, h, names, colours))
        sounds = [mixture.sound, *mixture.components("NMF", w, h, names, colours)[:4]]
        run = "nmf", {"components": 5, "sources": 0, "window": self.window}

        def board(curves: Curves) -> Board:
            chart = Figure(
                "Quality against the window",
                Axis("window (ms)", (7, 600), log=True),
                Axis("SI-SDR (dB)", (-10, 15)),
                Band(self.window, self.window),
                Line(curves.places, curves.values["SI-SDR"], "accent", style="dotted"),
            )
            layout = beside(above(picture, chart, shares=(3, 2)), lanes)
            results = {"si_sdr": score, **curves.results}
            return Board(layout, words, results, sounds, mixture.handout("Piano notes", run))

        yield from shown(_by_window(self.octave), board)


EXPERIMENTS = {"fits": SideBySide, "hammer": Hammer, "window": WindowLength}
