"""Two kinds of sparsity, and a programme for each (Nam, Davies, Elad, Gribonval 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from workbench.core.arrays import Floats
from workbench.core.sparse.basis_pursuit import by_analysis, by_synthesis
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    remembered,
    seed_slider,
    shown,
    slider,
)
from workbench.lessons.figures import Axis, Band, Figure, Line, Points, Stack, above, beside
from workbench.lessons.sweeps import Curves, Measuring, swept

_ROWS, _LENGTH, _FREEDOM = 48, 40, 4
_MEASUREMENTS = (12, 16, 20, 24, 28, 32, 36)
_KINDS, _PRIORS = ("sparse", "cosparse"), ("synthesis", "analysis")


@dataclass(frozen=True, eq=False)
class _Trial:
    signal: Floats
    coefficients: Floats  # Ω x
    estimates: tuple[Floats, Floats]  # by each of the priors

    @property
    def exact(self) -> list[bool]:
        return [bool(np.linalg.norm(each - self.signal) < 1e-5) for each in self.estimates]


def _trials(measurements: int, seed: int) -> Iterator[_Trial]:
    """A signal of each kind. Both have unit norm and four degrees of freedom."""
    rng = np.random.default_rng(seed)
    operator = np.linalg.qr(rng.standard_normal((_ROWS, _LENGTH))).Q
    rows = rng.permutation(operator)
    free = null_space(rows[: _LENGTH - _FREEDOM])
    # Projected, since the basis of a null space differs from one machine to the next.
    cosparse = free @ (free.T @ rng.standard_normal(_LENGTH))
    signals = rows[:_FREEDOM].T @ rng.standard_normal(_FREEDOM), cosparse
    measure = rng.standard_normal((measurements, _LENGTH))
    for x in signals:
        x /= np.linalg.norm(x)
        y = measure @ x
        yield _Trial(
            x,
            operator @ x,
            (by_synthesis(measure, y, operator.T), by_analysis(measure, y, operator)),
        )


@remembered
def _by_measurements() -> Iterator[Curves | None]:
    def measure(measurements: int, seed: int) -> Measuring:
        yield None
        return [100 * exact for trial in _trials(measurements, seed) for exact in trial.exact]

    return swept(
        _MEASUREMENTS, [f"{kind} by {prior}" for kind in _KINDS for prior in _PRIORS], measure, 30
    )


@dataclass(frozen=True)
class TwoKinds(Experiment):
    measurements: int = slider(24, "Measurements m", "Of a signal of 40 samples.", _MEASUREMENTS)
    seed: int = seed_slider()

    def boards(self) -> Boards:
        trials = dict(zip(_KINDS, _trials(self.measurements, self.seed), strict=True))

        def board(curves: Curves) -> Board:
            def words() -> str:
                rates = [curves.at(name, self.measurements) for name in curves.values]
                return (
                    f"From {self.measurements} measurements, in {curves.trials} trials: "
                    "sparse signals come back {:.0f} % of the time by synthesis and {:.0f} % by "
                    "analysis; cosparse ones {:.0f} % by synthesis and {:.0f} % by analysis."
                ).format(*rates)

            columns = [self._column(kind, trial, curves) for kind, trial in trials.items()]
            return Board(beside(*columns), curves.finding(words), curves.results)

        return shown(_by_measurements(), board)

    def _column(self, kind: str, trial: _Trial, curves: Curves) -> Stack:
        samples, rows = np.arange(1, _LENGTH + 1), np.arange(1, _ROWS + 1)
        used = np.abs(trial.coefficients) > 1e-9
        signal = Figure(
            f"A {kind} signal",
            Axis("sample"),
            Axis("x"),
            *(
                Line(samples, x, k, prior)
                for k, (prior, x) in enumerate(zip(_PRIORS, trial.estimates, strict=True))
            ),
            Points(samples, trial.signal, "text", "true"),
        )
        stems = np.c_[np.zeros(_ROWS), trial.coefficients, np.full(_ROWS, np.nan)].ravel()
        analysed = Figure(
            f"Ω x has {_ROWS - used.sum()} zeros of {_ROWS}",
            Axis("row of Ω"),
            Axis("Ω x"),
            Line(rows.repeat(3), stems, "plain"),
            Points(rows, trial.coefficients, "plain"),
        )
        rates = Figure(
            "Exact recovery",
            Axis("measurements m", (11, 37)),
            Axis("trials (%)", (-6, 106)),
            Band(self.measurements, self.measurements),
            *(
                Line(curves.places, curves.values[f"{kind} by {prior}"], k, prior, "dotted")
                for k, prior in enumerate(_PRIORS)
            ),
        )
        return above(signal, analysed, rates, shares=(6, 5, 6))


EXPERIMENTS = {"kinds": TwoKinds}
