"""ICA when the sources are independent only sometimes (Rafi, Castella and Pieczynski 2011)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.synthesis.dependence import mse, sometimes_dependent
from workbench.core.synthesis.studies import RATE, tune
from workbench.core.unmixing.estimate import Unmixing
from workbench.core.unmixing.framewise import framewise_ice
from workbench.core.unmixing.ice import ice
from workbench.core.unmixing.jade import jade, jade_matrix
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    Handout,
    remembered,
    shown,
    slider,
)
from workbench.lessons.figures import (
    Axis,
    Band,
    Bars,
    Colour,
    Figure,
    Line,
    Points,
    Sound,
    above,
    beside,
)
from workbench.lessons.mixtures import si_sdr
from workbench.lessons.sweeps import Curves, Measuring, swept
from workbench.methods.parameters import parameter

_ITERATIONS, _FRAME = 20, 512
_MIXING = np.array([[1, 0.2], [0.3, 1]])
_CHANCES = (0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
_SAMPLES = (250, 500, 1000, 2000, 5000, 10000)
_METHODS: dict[str, dict[str, bool]] = {
    "ICE, as published": {"refined": False},
    "ICE, refined": {},
    "ICE, refined, Markov": {"markov": True},
}
_NAMES, _COLOURS = ("JADE", *_METHODS, "states known"), (1, 3, 2, 5, "dim")
_ERROR = Axis("mean squared error", (2e-5, 1.5), log=True)


def _states() -> Any:
    choices = {"iid": "Drawn anew (i.i.d.)", "markov": "Persistent (Markov)"}
    return parameter("iid", "Hidden state", "How the data's state follows itself.", choices=choices)


def _axes_of(
    unmixing: Floats, reach: float, colour: Colour, name: str, style: str = ""
) -> list[Line]:
    """The directions in which an unmixing matrix takes the sources to lie."""
    columns = np.linalg.inv(unmixing)
    ends = 2 * reach * columns / np.linalg.norm(columns, axis=0)
    return [
        Line([-a, a], [-b, b], colour, "" if k else name, style) for k, (a, b) in enumerate(ends.T)
    ]


def _scatter(
    x: Floats, guess: Booleans, independent: Booleans, truth: Floats, plain: Floats, ours: Floats
) -> Figure:
    """Points are coloured by ICE's `guess` at which of them are `independent`."""
    reach = 1.1 * float(np.quantile(np.abs(x), 0.998))
    return Figure(
        f"ICE's guess at each state, {np.mean(guess == independent):.0%} right",
        Axis("first channel", (-reach, reach)),
        Axis("second channel", (-reach, reach)),
        Points(x[guess, 0], x[guess, 1], "plain", "independent?"),
        Points(x[~guess, 0], x[~guess, 1], 3, "dependent?"),
        *_axes_of(plain, reach, 1, "JADE"),
        *_axes_of(ours, reach, 2, "ICE"),
        *_axes_of(truth, reach, "text", "true", "dashed"),
        square=True,
    )


@lru_cache(8)
def _unmixed(p: float, states: str, refined: bool) -> tuple[Floats, Floats, Booleans, Unmixing]:
    sources, _, independent = sometimes_dependent("ridge", p, 1, markov=states == "markov")
    x = sources @ _MIXING.T
    return sources, x, independent, ice(x, markov=states == "markov", refined=refined)


@dataclass(frozen=True)
class Scatter(Experiment):
    p: float = slider(
        0.5, "Independent share p", "The chance of independence.", (n / 10 for n in range(1, 11))
    )
    states: str = _states()
    iteration: int = slider(_ITERATIONS, "Iteration", "Scrub through ICE.", range(_ITERATIONS + 1))
    refined: bool = parameter(
        False, "Refined", "Weights in place of random draws, and three starts."
    )
    plays = "iteration"

    def boards(self) -> Boards:
        sources, x, independent, fit = _unmixed(self.p, self.states, self.refined)
        plain, *steps = fit.history
        now, errors = steps[self.iteration], [mse(sources, x @ each.matrix.T) for each in steps]
        assert now.independent is not None
        bounds = {"JADE": plain.matrix, "states known": jade_matrix(x[independent])}
        marks = {name: mse(sources, x @ matrix.T) for name, matrix in bounds.items()}
        curve = Figure(
            "Error",
            Axis("iteration", (0, _ITERATIONS)),
            _ERROR,
            Line([0, _ITERATIONS], [marks["JADE"]] * 2, 1, "JADE"),
            Line(range(len(errors)), errors, 2, "ICE"),
            Line([0, _ITERATIONS], [marks["states known"]] * 2, "dim", "states known", "dashed"),
            Points([self.iteration], [errors[self.iteration]], "text", shape="dot"),
        )
        truth, guess = np.linalg.inv(_MIXING), now.independent > 0.5
        scatter = _scatter(x, guess, independent, truth, plain.matrix, now.matrix)
        words = (
            f"JADE's error is {marks['JADE']:.2g}, and ICE's {errors[self.iteration]:.2g}. Knowing "
            f"the states would give {marks['states known']:.2g}. A miss of 45 degrees is 0.59."
        )
        yield Board(
            beside(scatter, curve, shares=(6, 5)),
            words,
            {
                "mse": {**marks, "ICE": errors[self.iteration]},
                "guessed_right": np.mean(guess == independent),
            },
        )


@remembered
def _errors(against: str, kind: str, states: str) -> Iterator[Curves | None]:
    def measure(value: Any, trial: int) -> Measuring:
        p, samples = (value, 2000) if against == "p" else (0.5, value)
        sources, x, independent = sometimes_dependent(kind, p, trial, samples, states == "markov")
        matrices = [jade_matrix(x)]
        for settings in _METHODS.values():
            yield None
            matrices.append(ice(x, seed=trial, **settings).matrix)
        return [mse(sources, x @ matrix.T) for matrix in (*matrices, jade_matrix(x[independent]))]

    return swept(_CHANCES if against == "p" else _SAMPLES, _NAMES, measure, 8)


@dataclass(frozen=True)
class Errors(Experiment):
    against: str = parameter(
        "p",
        "Against",
        "The other stays at 2000 samples, or p = 0.5.",
        choices={"p": "Independent share p", "samples": "Sample size"},
    )
    kind: str = parameter(
        "ridge",
        "Dependence",
        "Along one diagonal, or along both.",
        choices={"ridge": "Ridge", "cross": "Cross"},
    )
    states: str = _states()

    def boards(self) -> Boards:
        by_p = self.against == "p"
        axis = (
            Axis("independent share p", (0.18, 0.92))
            if by_p
            else Axis("samples", (220, 11500), True)
        )

        def board(curves: Curves) -> Board:
            errors = "; ".join(
                f"{name} {curves.at(name, 0.5 if by_p else 10000):.2g}" for name in _NAMES
            )
            words = f"At {'p = 0.5' if by_p else '10000 samples'}: {errors}."
            figure = Figure(
                f"Mean of {curves.trials} draws", axis, _ERROR, *curves.lines(*_COLOURS)
            )
            return Board(figure, curves.finding(lambda: words), curves.results)

        return shown(_errors(self.against, self.kind, self.states), board)


@dataclass(frozen=True)
class Unison(Experiment):
    share: int = slider(
        40, "Unison", "How much of the time both tracks are the same.", range(0, 71, 10), "%"
    )
    apart: int = slider(
        40, "Panned apart", "The angle between the two tracks.", range(20, 81, 10), "degrees"
    )

    def boards(self) -> Boards:
        guitar, reed = tune("guitar"), tune("reed")
        half, angles = len(guitar) // 2, np.radians(45 + np.array([-0.5, 0.5]) * self.apart)
        together = np.arange(len(guitar)) % half >= (1 - self.share / 100) * half
        sources, pans = (
            np.array([guitar, np.where(together, guitar, reed)]),
            np.array([np.cos(angles), np.sin(angles)]),
        )
        images = sources[:, :, None] * pans.T[:, None]
        x = images.sum(axis=0) + 3e-4 * np.random.default_rng(0).standard_normal(images[0].shape)
        fits = {"JADE": jade(x), "ICE": framewise_ice(x, _FRAME)}
        sounds, scores = [Sound.of("mixture", RATE, x)], {}
        for colour, (name, fit) in enumerate(fits.items(), 1):
            found = fit.images(x)
            orders = (
                [si_sdr(*pair) for pair in zip(images, o, strict=True)]
                for o in (found, found[::-1])
            )
            scores[name] = max(min(order) for order in orders)
            sounds += [
                Sound.of(f"{name}: {k + 1}", RATE, image, colour) for k, image in enumerate(found)
            ]
        chances = fits["ICE"].independent
        assert chances is not None
        some = np.arange(0, len(chances) * _FRAME, 23)[: len(x) // 23]
        scatter = _scatter(
            x[some],
            chances[some // _FRAME] > 0.5,
            ~together[some],
            np.linalg.inv(pans),
            *(f.matrix for f in fits.values()),
        )
        seconds = half / RATE
        strip = Figure(
            "What ICE believes",
            Axis("time (s)", (0, 2 * seconds), heard=True),
            Axis("chance of independence", (-0.05, 1.05)),
            *(
                Band((n - self.share / 100) * seconds, n * seconds, 3, "unison" * (n == 1))
                for n in (1, 2)
            ),
            Line((np.arange(len(chances)) + 0.5) * _FRAME / RATE, chances, 2),
        )
        bars = Figure(
            "",
            Axis("SI-SDR of the worse track (dB)"),
            Axis(),
            Bars(list(scores.values()), (1, 2), list(scores)),
        )
        words = "The worse track comes out at {:.0f} dB with JADE, and at {:.0f} dB with ICE."
        parts = {"guitar": images[0], "reed, then guitar": x - images[0]}
        handout = Handout(
            "Two tracks, at times in unison", RATE, parts, [("ica", {}), ("latent-ica", {})]
        )
        layout = beside(scatter, above(strip, bars, shares=(2, 1)), shares=(6, 5))
        yield Board(layout, words.format(*scores.values()), {"si_sdr": scores}, sounds, handout)


EXPERIMENTS = {"scatter": Scatter, "errors": Errors, "unison": Unison}
