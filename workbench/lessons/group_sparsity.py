"""Sources that take turns: group-sparse Itakura-Saito NMF (Lefèvre, Bach and Févotte 2011)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.group_sparse import GroupNmfConfig
from workbench.core.factorization.kernel import Beta
from workbench.core.factorization.nmf import DescentSolver, Solver
from workbench.core.factorization.projected_gradient import gradient_costs
from workbench.core.factorization.starts import normalised_start, shaped_start
from workbench.core.factorization.tiled_descent import TiledDescent, TiledSpectrogram
from workbench.core.synthesis.studies import RATE
from workbench.display.figure_layout import Layout, above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    ColourKey,
    Figure,
    LanePlot,
    Line,
)
from workbench.lessons.computing import resumable, without_output
from workbench.lessons.controls import choice, seed_slider, slider
from workbench.lessons.duets import (
    OVERLAPS,
    WINDOW_MS,
    Duet,
    config_for,
    overlap_slider,
    pair_choice,
)
from workbench.lessons.experiment import LessonOutput, Outputs
from workbench.lessons.group_penalty import ChoosingThePenalty, GroupingAccuracy
from workbench.lessons.mixtures import Mixture, peak_normalised
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep

_COMPARED_ITERATIONS = 200
_COLOURS: tuple[ColourKey, ...] = "dim", 1, 0


def _penalty_slider() -> Any:
    return slider(10, "Penalty λ", "The price of a group sounding.", (0, 1, 3, 10, 30, 100))


@dataclass(frozen=True, eq=False)
class _TwoSources:
    models: Floats  # each source's model spectrogram, in the order of the mixture's parts
    h: Floats  # the first source's components, then the second's
    audio: list[Floats]
    score: float  # the mean SI-SDR


def _separate(
    mixture: Mixture, config: GroupNmfConfig, solver: Solver
) -> Generator[None, None, _TwoSources]:
    fit = yield from without_output(solver.steps())
    groups = yield from without_output(config.groups_of(fit))
    models = np.array([fit.w[:, groups == g] @ fit.h[groups == g] for g in range(2)])
    audio = mixture.separated(models)
    order, scores = mixture.scored(audio)
    h = np.vstack([fit.h[groups == g] for g in order])
    return _TwoSources(models[order], h, [audio[g] for g in order], float(np.mean(scores)))


@dataclass(frozen=True)
class Segmentation(Duet):
    pair: str = pair_choice("music-speech")
    overlap: int = overlap_slider()
    penalty: int = _penalty_slider()
    start: str = choice(
        "timbre",
        "Start",
        "Of both fits. The paper takes the best of several random starts. Clustering frames by "
        "timbre is ours.",
        {"timbre": "Clusters of timbre", "published": "Random, as published"},
    )

    def outputs(self) -> Outputs:
        mixture, config = self.duet(self.overlap), config_for(self.start, self.penalty)
        power, columns, scores, sounds = mixture.v**2, [], {}, [mixture.sound]
        if self.start == "published":  # the best of its starts takes a while to find
            waiting = above(mixture.spectrogram("The mixture"), None)
            yield LessonOutput(beside(waiting, None), "Trying random starts…", sounds=list(sounds))
        chosen = yield from without_output(config.solver(power))
        next(chosen.steps())  # only so that `chosen.state` holds the start, which both fits share
        for side, penalty in (("without", 0), ("with", self.penalty)):
            own = replace(config, strength=penalty)
            found = yield from _separate(mixture, own, own.solver_from(power, chosen.state))
            title = f"With λ = {penalty}" if side == "with" else "Without the penalty"
            lanes = LanePlot(peak_normalised(np.sqrt(found.h)), [0] * 5 + [1] * 5)
            activations = Figure("H, in two groups", mixture.time, Axis(), lanes)
            columns.append(above(mixture.spectrogram(title, found.models, (0, 1)), activations))
            scores[side] = found.score
            sounds += [
                AudioClip.of(f"{side}: {name}", RATE, found.audio[g], g)
                for g, name in enumerate(mixture.names)
            ]
            if side == "without":
                layout = beside(*columns, None)
                yield LessonOutput(layout, "Fitting with the penalty…", sounds=list(sounds))
        finding = (
            f"Mean SI-SDR from one and the same start: {scores['without']:.1f} dB without the "
            f"penalty, and {scores['with']:.1f} dB with λ = {self.penalty}."
        )
        run = {"components": 10, "window": WINDOW_MS, "penalty": self.penalty, "start": self.start}
        run |= {"iterations": config.iterations, "knee": config.knee, "memory": 0}
        template = mixture.template(" and ".join(mixture.names).capitalize(), ("group-nmf", run))
        yield LessonOutput(beside(*columns), finding, {"si_sdr": scores}, sounds, template)


@dataclass(frozen=True)
class ByOverlap(Duet, SweepExperiment):
    penalty: int = _penalty_slider()

    @resumable
    def curves(self) -> Sweep:
        methods = {
            "NMF, then grouping": ("permute", self.penalty),
            f"random starts, λ = {self.penalty}": ("published", self.penalty),
            "timbre start, no penalty": ("timbre", 0),
            f"timbre start, λ = {self.penalty}": ("timbre", self.penalty),
        }

        def measure(overlap: int, trial: int) -> Measurement:
            mixture, scores = self.duet(overlap), []
            for config in (config_for(*method, trial) for method in methods.values()):
                solver = yield from without_output(config.solver(mixture.v**2))
                scores.append((yield from _separate(mixture, config, solver)).score)
            return scores

        return sweep(OVERLAPS, list(methods), measure, 2)

    def figures(self, curves: SweepCurves) -> Layout:
        axes = (
            Axis("overlap (%)", (-3, 103)),
            Axis("mean SI-SDR (dB)", None if self.sounds_in_use() else (-10, 50)),
        )
        return Figure("Separation against overlap", *axes, *curves.lines("dim", 1, 2, 0))

    def finding(self, curves: SweepCurves) -> str:
        baseline, random, free, penalised = np.array(list(curves.values.values()))
        return (
            f"Of {len(baseline)} overlaps, random starts beat NMF and grouping by 1 dB or more at "
            f"{(random >= baseline + 1).sum()}, and the timbre start without any penalty does at "
            f"{(free >= baseline + 1).sum()}. From that start the penalty adds 1 dB or more at "
            f"{(penalised >= free + 1).sum()}, and costs as much at "
            f"{(penalised <= free - 1).sum()}."
        )


@dataclass(frozen=True)
class Convergence(Duet):
    """Multiplicative updates against gradient descent, from one start."""

    seed: int = seed_slider()

    def outputs(self) -> Outputs:
        v = self.duet(66).v ** 2
        v /= v.mean()
        start = normalised_start(v, *shaped_start(v, 10, np.random.default_rng(self.seed)))
        spectrogram = TiledSpectrogram(v, 1, 1e-3)  # a lower floor would stall the gradient

        def multiplicative_costs(momentum: bool) -> Iterator[float]:
            solver = DescentSolver(
                TiledDescent(spectrogram, *start, Beta.IS, momentum), _COMPARED_ITERATIONS
            )
            return (solver.state.costs[-1] for _ in solver.steps())

        names = "gradient descent", "multiplicative", "multiplicative with momentum"
        solvers = (
            gradient_costs(spectrogram, *start),
            multiplicative_costs(False),
            multiplicative_costs(True),
        )
        rows = []
        for row in islice(zip(*solvers, strict=False), _COMPARED_ITERATIONS + 1):
            rows.append(row)
            costs = np.array(rows).T / v.size
            lines = [
                Line(np.arange(len(rows)), each, colour, name)
                for each, colour, name in zip(costs, _COLOURS, names, strict=True)
            ]
            overtakes_at = next(iter(np.flatnonzero(costs[1] < costs[0, -1]).tolist()), None)
            when = (
                "have not yet passed"
                if overtakes_at is None
                else f"pass at iteration {overtakes_at}"
            )
            axes = (
                Axis("iteration", (0, _COMPARED_ITERATIONS)),
                Axis("Itakura-Saito cost per bin", log=True),
            )
            yield LessonOutput(
                Figure("From one start", *axes, *lines),
                f"Multiplicative updates {when} the cost that gradient "
                f"descent has at iteration {len(rows) - 1}, and they need no step size.",
                {"caught_up": overtakes_at, "costs": dict(zip(names, costs[:, -1], strict=True))},
            )


EXPERIMENTS = {
    "segmentation": Segmentation,
    "overlap": ByOverlap,
    "penalty": ChoosingThePenalty,
    "grouping": GroupingAccuracy,
    "race": Convergence,
}
