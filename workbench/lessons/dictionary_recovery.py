"""Finding a planted dictionary again (Gribonval, Jenatton and Bach 2012)."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.sparse.learning import FINISH, learning_steps, random_atoms, recovery
from workbench.core.sparse.planted import KINDS, planted_atoms, planted_signals
from workbench.lessons.audio_atoms import AudioAtoms, AudioInpainting
from workbench.lessons.experiment import Board, Boards, Experiment, final, remembered, shown, slider
from workbench.lessons.figures import Axis, Band, Figure, Image, Line, Points, beside
from workbench.lessons.sweeps import Curves, Measuring, swept
from workbench.methods.parameters import parameter

_L1 = 40
_SIGNALS = (100, 300, 1000, 3000, 10000)
_NOISES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
_OUTLIERS = (0, 2, 5, 10, 20, 30, 40)
_PLAIN, _FINISHED = "l1 alone, from the truth", "with the finish, from a random start"
_ERROR = Axis("error |D − D₀| / |D₀|", (2e-4, 2), log=True)


def _dimension() -> Any:
    return slider(16, "Dimension d", "The length of a signal.", (8, 16, 32))


def _sparsity() -> Any:
    return slider(2, "Atoms in a signal", "More is harder.", (2, 3, 4))


def _history(
    truth: Floats, x: Floats, sparsity: int, penalty: float, seed: int | None, finish: int = FINISH
) -> Generator[None, None, list[Floats]]:
    """The atoms after each iteration. Without a `seed` it starts from the truth."""
    start = truth if seed is None else random_atoms(len(truth), truth.shape[1], seed)
    history = []
    for state in learning_steps(
        x,
        start,
        penalty=penalty,
        iterations=_L1,
        sparsity=sparsity,
        finish=finish,
        replacing=seed is not None,
    ):
        history.append(state.atoms)
        yield None
    return history


@remembered
def _watched(kind: str, noise: float) -> Iterator[tuple[list[Floats], list[float]] | None]:
    truth = planted_atoms(kind, 32)
    history = yield from _history(
        truth, planted_signals(truth, 4000, 3, noise, 0), 3, max(0.2, 2 * noise), 0
    )
    yield history, [recovery(truth, atoms).error for atoms in history]


@dataclass(frozen=True)
class Watch(Experiment):
    kind: str = parameter(
        "gaussian", "True atoms", "The dictionary that made the signals.", choices=KINDS
    )
    noise: float = slider(0.01, "Noise σ", "Added to each sample.", _NOISES[:-1])
    iteration: int = slider(
        _L1 + FINISH, "Iteration", "Scrub through the learning.", range(_L1 + FINISH + 1)
    )
    plays = "iteration"

    def boards(self) -> Boards:
        history, errors = yield from final(_watched(self.kind, self.noise))
        truth, atoms = planted_atoms(self.kind, 32), history[self.iteration]
        now, limits = recovery(truth, atoms), (0.5, truth.shape[1] + 0.5)
        matrix = Figure(
            "Each true atom against each learned one",
            Axis("learned atom", limits),
            Axis("true atom", limits),
            Image(np.abs(truth.T @ atoms), (0, 1), "|cos|", ("plain",)),
            square=True,
        )
        curve = Figure(
            "Error",
            Axis("iteration", (0, _L1 + FINISH + 1)),
            _ERROR,
            Band(_L1, _L1 + FINISH + 1, 2, "matching pursuit"),
            Line(range(len(errors)), errors, "accent"),
            Points([self.iteration], [now.error], "text", shape="dot"),
        )
        words = (
            f"At iteration {self.iteration}, on 4000 signals, {now.found:.0%} of the "
            f"{truth.shape[1]} atoms are found, with an error of {now.error:.2g}."
        )
        results = {"error": now.error, "found": now.found, "l1_error": errors[_L1]}
        yield Board(beside(matrix, curve, shares=(6, 5)), words, results)


def _slope(curves: Curves, name: str, part: slice) -> float:
    return float(np.polyfit(np.log(curves.places[part]), np.log(curves.values[name][part]), 1)[0])


def _guide(curves: Curves, name: str, anchor: int, slope: float) -> Line:
    ratios = np.divide(curves.places, curves.places[anchor])
    words = f"slope {slope:g}".replace("-", "−")
    return Line(
        curves.places, 0.6 * curves.values[name][anchor] * ratios**slope, "dim", words, "dashed"
    )


@remembered
def _by_signals(dimension: int, sparsity: int) -> Iterator[Curves | None]:
    def measure(count: int, trial: int) -> Measuring:
        truth, errors = planted_atoms("hadamard-dirac", dimension), []
        x = planted_signals(truth, count, sparsity, 0, trial)
        for seed in (None, trial):
            errors.append(
                recovery(truth, (yield from _history(truth, x, sparsity, 0.1, seed, 0))[-1]).error
            )
        return errors

    return swept(_SIGNALS, ["from the truth", "from a random start"], measure, 3, np.median)


@dataclass(frozen=True)
class BySignals(Experiment):
    dimension: int = _dimension()
    sparsity: int = _sparsity()

    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            def words() -> str:
                oracle, blind = (values[-1] for values in curves.values.values())
                slope = _slope(curves, "from the truth", slice(2, None))
                return f"From the truth, the error falls as N to the power {slope:.2f}. " + (
                    "With enough signals a random start ends in the same place."
                    if blind < 1.2 * oracle
                    else f"It ends at {oracle:.2g}, but from a random start at {blind:.2g}."
                )

            lines = *curves.lines(), _guide(curves, "from the truth", 2, -0.5)
            figure = Figure(
                "l1 alone, without noise", Axis("signals N", (80, 12500), True), _ERROR, *lines
            )
            return Board(figure, curves.finding(words), curves.results)

        return shown(_by_signals(self.dimension, self.sparsity), board)


@remembered
def _by_damage(dimension: int, sparsity: int, outliers: bool) -> Iterator[Curves | None]:
    def measure(amount: float, trial: int) -> Measuring:
        noise, share = (0.01, amount / 100) if outliers else (amount, 0)
        truth = planted_atoms("hadamard", dimension)
        x = planted_signals(truth, 3000, sparsity, noise, trial, share)
        problem = truth, x, sparsity, min(max(2 * noise, 0.1), 1)
        histories = (yield from _history(*problem, None, 0)), (yield from _history(*problem, trial))
        return [recovery(truth, history[-1]).error for history in histories]

    return swept(
        _OUTLIERS if outliers else _NOISES,
        [_PLAIN, _FINISHED],
        measure,
        3,
        np.median,
    )


@dataclass(frozen=True)
class ByNoise(Experiment):
    dimension: int = _dimension()
    sparsity: int = _sparsity()

    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            def words() -> str:
                return (
                    f"Up to σ = 0.1 the error grows as the noise to the power "
                    f"{_slope(curves, _FINISHED, slice(4)):.2f}. With l1 alone, the "
                    f"penalty's bias leaves a floor near {curves.values[_PLAIN][0]:.2g}."
                )

            lines = *curves.lines(), _guide(curves, _FINISHED, 1, 1)
            figure = Figure("3000 signals", Axis("noise σ", (0.0025, 1.2), True), _ERROR, *lines)
            return Board(figure, curves.finding(words), curves.results)

        return shown(_by_damage(self.dimension, self.sparsity, False), board)


def _outliers_borne(errors: Sequence[float]) -> str:
    count = len(list(takewhile(lambda error: error < 0.05, errors)))
    if not count:
        return "is over 0.05 even without outliers"
    return f"stays under 0.05 up to {_OUTLIERS[count - 1]} % of outliers"


@dataclass(frozen=True)
class ByOutliers(ByNoise):
    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            def words() -> str:
                truth, blind = map(_outliers_borne, curves.values.values())
                return f"From the truth, the error {truth}. From a random start it {blind}."

            figure = Figure(
                "3000 signals, σ = 0.01", Axis("outliers (%)", (-1, 41)), _ERROR, *curves.lines()
            )
            return Board(figure, curves.finding(words), curves.results)

        return shown(_by_damage(self.dimension, self.sparsity, True), board)


EXPERIMENTS = {
    "watch": Watch,
    "signals": BySignals,
    "noise": ByNoise,
    "outliers": ByOutliers,
    "atoms": AudioAtoms,
    "filling": AudioInpainting,
}
