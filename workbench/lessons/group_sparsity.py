"""Sources that take turns: group-sparse Itakura-Saito NMF (Lefèvre, Bach and Févotte 2011)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.factorization.descent import Descent, Spectrogram
from workbench.core.factorization.gradient import gradient_costs
from workbench.core.factorization.group_sparse import GroupPlan, kolmogorov_smirnov
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.nmf import FLOOR, Continuation, Factorization
from workbench.core.factorization.starts import levelled, shaped_start
from workbench.core.synthesis.studies import RATE, placed, tune
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    quietly,
    remembered,
    seed_slider,
    shown,
    slider,
)
from workbench.lessons.figures import Axis, Band, Colour, Figure, Lanes, Line, Sound, above, beside
from workbench.lessons.mixtures import Mixture, to_peak
from workbench.lessons.sweeps import Curves, Measuring, swept
from workbench.methods.parameters import parameter

_SECONDS, _WINDOW_MS = 4.0, 32
_OVERLAPS = (0, 33, 66, 100)
_PAIRS = {
    "guitar-reed": "Guitar and reed",
    "piano-reed": "Piano and reed",
    "piano-guitar": "Piano and guitar",
}
_STARTS = {"permute": "NMF, then grouping", "published": "As published", "timbre": "Timbre start"}
_PLAN = GroupPlan(10, 2, 100, 0, 10, 0.01, 0, "timbre", _WINDOW_MS / 4000, RATE / 2, FLOOR)
_LAMBDAS, _TRUE_LAMBDA, _BINS = (0, 3, 6, 12, 24), 6, 100
_RACE = 200
_COLOURS: tuple[Colour, ...] = "dim", 1, 0


def _pair() -> Any:
    return parameter("guitar-reed", "Sources", "Two synthetic instruments.", choices=_PAIRS)


def _penalty() -> Any:
    return slider(10, "Penalty λ", "The price of a group sounding.", (0, 1, 3, 10, 30, 100))


def _duet(pair: str, overlap: float) -> Mixture:
    delay = _SECONDS * (1 - overlap / 100)
    entries = zip(pair.split("-"), (0, delay), strict=True)
    parts = {name: placed([(at, tune(name, _SECONDS))], _SECONDS + delay) for name, at in entries}
    return Mixture(parts, _WINDOW_MS, (100, RATE / 2))


def _fitted(plan: GroupPlan, v: Floats) -> Generator[None, None, tuple[Factorization, Integers]]:
    solver = yield from quietly(plan.solver(v))
    fit = yield from quietly(solver.steps())
    return fit, (yield from quietly(plan.groups_of(fit)))


@dataclass(frozen=True, eq=False)
class _Split:
    models: Floats  # of the two sources, in their order
    h: Floats  # the first source's components, then the second's
    audio: list[Floats]
    score: float


def _split(mixture: Mixture, start: str, **changes: Any) -> Generator[None, None, _Split]:
    plan = replace(_PLAN, start=start, iterations=300 if start == "published" else 100, **changes)
    fit, groups = yield from _fitted(plan, mixture.v**2)
    models = np.array([fit.w[:, groups == g] @ fit.h[groups == g] for g in range(2)])
    audio = mixture.separated(models)
    order, scores = mixture.scored(audio)
    h = np.vstack([fit.h[groups == g] for g in order])
    return _Split(models[order], h, [audio[g] for g in order], float(np.mean(scores)))


@dataclass(frozen=True)
class Segmentation(Experiment):
    overlap: int = slider(33, "Overlap", "How much of the time both play.", _OVERLAPS, "%")
    penalty: int = _penalty()
    start: str = parameter(
        "timbre",
        "Start",
        "The paper takes the best of several random starts. Clustering frames by timbre is ours.",
        choices={key: _STARTS[key] for key in ("timbre", "published")},
    )

    def boards(self) -> Boards:
        mixture, columns, scores = _duet("guitar-reed", self.overlap), [], {}
        sounds = [mixture.sound]
        for start, label in (("permute", "NMF, then grouping"), (self.start, "Group-sparse")):
            split = yield from _split(mixture, start, strength=self.penalty)
            lanes = Lanes(to_peak(np.sqrt(split.h)), [0] * 5 + [1] * 5)
            activations = Figure("H, in two groups", mixture.time, Axis(), lanes)
            columns.append(above(mixture.spectrogram(label, split.models, (0, 1)), activations))
            scores[label] = split.score
            prefix = "baseline" if start == "permute" else "group-sparse"
            sounds += [
                Sound.of(f"{prefix}: {n}", RATE, split.audio[g], g)
                for g, n in enumerate(mixture.names)
            ]
            if start == "permute":
                yield Board(
                    beside(*columns, None), "Fitting with the penalty…", sounds=list(sounds)
                )
        words = "Mean SI-SDR: {:.1f} dB by grouping afterwards, and {:.1f} dB with the penalty."
        run = {"components": 10, "window": _WINDOW_MS, "penalty": self.penalty, "start": self.start}
        handout = mixture.handout("Guitar and reed", ("group-nmf", run))
        yield Board(
            beside(*columns), words.format(*scores.values()), {"si_sdr": scores}, sounds, handout
        )


@remembered
def _by_overlap(pair: str, penalty: int) -> Iterator[Curves | None]:
    def measure(overlap: int, trial: int) -> Measuring:
        mixture, scores = _duet(pair, overlap), []
        for start in _STARTS:
            scores.append((yield from _split(mixture, start, strength=penalty, seed=trial)).score)
        return scores

    return swept(_OVERLAPS, list(_STARTS.values()), measure, 2)


@dataclass(frozen=True)
class OverlapCurve(Experiment):
    pair: str = _pair()
    penalty: int = _penalty()

    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            def words() -> str:
                baseline, published, timbre = scores = np.array(list(curves.values.values()))
                return (
                    f"The published method beats the baseline by 1 dB or more at "
                    f"{(published > baseline + 1).sum()} of {len(baseline)} overlaps. The timbre "
                    f"start beats the baseline at {(timbre > baseline + 1).sum()}. "
                    "The best score falls from "
                    f"{scores[:, 0].max():.0f} to {scores[:, -1].max():.0f} dB as the sources meet."
                )

            axes = Axis("overlap (%)", (-3, 103)), Axis("mean SI-SDR (dB)", (-10, 50))
            figure = Figure("Separation against overlap", *axes, *curves.lines(*_COLOURS))
            return Board(figure, curves.finding(words), curves.results)

        return shown(_by_overlap(self.pair, self.penalty), board)


@remembered
def _by_penalty(frames: int, seed: int) -> Iterator[Curves | None]:
    def measure(penalty: int, trial: int) -> Measuring:
        # Drawn from the paper's own model, in which λ is 6.
        rng = np.random.default_rng([seed, trial])
        w = rng.gamma(0.3, size=(_BINS, 10)) + 0.01
        h = rng.exponential(1 / rng.gamma(1, size=(2, frames)).repeat(5, axis=0))
        truth = w / w.sum(axis=0) @ h
        v = truth * rng.exponential(size=truth.shape)
        knee, v, truth = (
            1 / v.sum(axis=0).mean(),
            (v / v.mean()).astype(np.float32),
            truth / v.mean(),
        )
        plan = replace(_PLAN, start="published", iterations=300, knee=knee, seed=trial)
        fit, _ = yield from _fitted(replace(plan, strength=penalty * 257 / _BINS), v)
        model = fit.w @ fit.h + FLOOR
        ratios = (truth + FLOOR) / model
        return kolmogorov_smirnov(v, model), float(np.mean(ratios - np.log(ratios) - 1))

    return swept(_LAMBDAS, ["statistic", "distance"], measure, 2)


@dataclass(frozen=True)
class ChoosingThePenalty(Experiment):
    frames: int = slider(1000, "Frames", "How much data there is.", (100, 300, 1000, 4000))
    seed: int = seed_slider()

    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            chosen, best = (_LAMBDAS[int(np.argmin(each))] for each in curves.values.values())
            words = (
                f"The data were drawn with λ = {_TRUE_LAMBDA}. Kolmogorov-Smirnov chooses "
                f"λ = {chosen}, and the fit is nearest the true model at λ = {best}."
            )
            axis, true = (
                Axis("penalty λ", (-1, 25)),
                Band(_TRUE_LAMBDA, _TRUE_LAMBDA, "dim", "true λ"),
            )
            statistic, distance = curves.lines()
            figures = (
                Figure("What can be measured", axis, Axis("Kolmogorov-Smirnov"), true, statistic),
                Figure("How far the true model is", axis, Axis("IS cost per bin"), true, distance),
            )
            results = {"chosen": chosen, "best": best, **curves.results}
            return Board(beside(*figures), curves.finding(lambda: words), results)

        return shown(_by_penalty(self.frames, self.seed), board)


@dataclass(frozen=True)
class Race(Experiment):
    pair: str = _pair()
    seed: int = seed_slider()

    def boards(self) -> Boards:
        v = _duet(self.pair, 66).v ** 2
        v /= v.mean()
        start = levelled(v, *shaped_start(v, 10, np.random.default_rng(self.seed)))
        spectrogram = Spectrogram(v, 1, 1e-3)  # a lower floor would stall the gradient entirely

        def multiplied(momentum: bool) -> Iterator[float]:
            solver = Continuation(Descent(spectrogram, *start, Beta.IS, momentum), _RACE)
            return (solver.state.costs[-1] for _ in solver.steps())

        names = "gradient descent", "multiplicative", "multiplicative with momentum"
        runners = gradient_costs(spectrogram, *start), multiplied(False), multiplied(True)
        rows = []
        for row in islice(zip(*runners, strict=False), _RACE + 1):
            rows.append(row)
            costs = np.array(rows).T / v.size
            lines = [
                Line(np.arange(len(rows)), each, colour, name)
                for each, colour, name in zip(costs, _COLOURS, names, strict=True)
            ]
            caught = int(np.argmax(costs[1] <= costs[0, -1]))
            axes = Axis("iteration", (0, _RACE)), Axis("Itakura-Saito cost per bin", log=True)
            yield Board(
                Figure("From one start", *axes, *lines),
                f"Multiplicative updates pass at iteration {caught} the cost that gradient "
                f"descent has at iteration {len(rows) - 1}, and they need no step size.",
                {"caught_up": caught, "costs": dict(zip(names, costs[:, -1], strict=True))},
            )


EXPERIMENTS = {
    "segmentation": Segmentation,
    "overlap": OverlapCurve,
    "penalty": ChoosingThePenalty,
    "race": Race,
}
