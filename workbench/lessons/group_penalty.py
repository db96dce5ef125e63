"""The strength λ of group sparsity: choosing it, and how well it groups the components."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.factorization.group_sparse import GroupNmfConfig, kolmogorov_smirnov
from workbench.core.factorization.nmf import FLOOR, Factorization
from workbench.display.figure_layout import Layout, beside
from workbench.display.figures import Axis, Figure, vertical_line
from workbench.lessons.computing import resumable, without_output
from workbench.lessons.controls import choice, seed_slider, slider
from workbench.lessons.duets import PAIRS, Duet, config_for, overlap_slider
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs, outputs_of
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep

_LAMBDAS, _TRUE_LAMBDA, _BINS = (0, 3, 6, 12, 24), 6, 100
_AXIS = Axis("penalty λ", (-1, 25))
_TRUE = vertical_line(_TRUE_LAMBDA, "dim", "true λ")
_BASELINE, _TRIALS = "NMF, then grouping", 3


def _frames_slider() -> Any:
    return slider(1000, "Frames", "How much data there is.", (100, 300, 1000, 4000))


def _sample_from_model(frames: int, seed: int, trial: int) -> tuple[Floats, Floats, float]:
    """Data from the paper's model with λ = 6 and a = 1.

    Returns V with a mean of one, each source's true power (2, bins, frames), and a as a `knee`.
    """
    rng = np.random.default_rng([seed, trial])
    w = rng.gamma(0.3, size=(_BINS, 10)) + 0.01
    h = rng.exponential(1 / rng.gamma(1, size=(2, frames)).repeat(5, axis=0))
    w /= w.sum(axis=0)
    powers = np.array([w[:, :5] @ h[:5], w[:, 5:] @ h[5:]])
    v = powers.sum(axis=0) * rng.exponential(size=(_BINS, frames))
    return (v / v.mean()).astype(np.float32), powers / v.mean(), 1 / v.sum(axis=0).mean()


def _fitted(
    v: Floats, start: str, penalty: float, knee: float, seed: int
) -> Generator[None, None, tuple[GroupNmfConfig, Factorization]]:
    """`penalty` is λ itself, whatever the number of bins."""
    config = replace(config_for(start, penalty * 257 / len(v), seed), knee=knee)
    if start == "permute":
        config = replace(config, iterations=config_for("published", 0).iterations)
    solver = yield from without_output(config.solver(v))
    return config, (yield from without_output(solver.steps()))


@dataclass(frozen=True)
class ChoosingThePenalty(Experiment):
    frames: int = _frames_slider()
    seed: int = seed_slider()

    @resumable
    def outputs(self) -> Outputs:
        return outputs_of(
            sweep(_LAMBDAS, ["statistic", "distance"], self._measure, 2), self._output
        )

    def _measure(self, penalty: int, trial: int) -> Measurement:
        """The Kolmogorov-Smirnov statistic, and the IS divergence from the true model."""
        v, powers, knee = _sample_from_model(self.frames, self.seed, trial)
        _, fit = yield from _fitted(v, "published", penalty, knee, trial)
        model = fit.w @ fit.h + FLOOR
        ratios = (powers.sum(axis=0) + FLOOR) / model
        return kolmogorov_smirnov(v, model), float(np.mean(ratios - np.log(ratios) - 1))

    def _output(self, curves: SweepCurves) -> LessonOutput:
        chosen, best = (_LAMBDAS[int(np.argmin(each))] for each in curves.values.values())
        finding = (
            f"The data were drawn with λ = {_TRUE_LAMBDA}. Kolmogorov-Smirnov chooses "
            f"λ = {chosen}, and the fit is nearest the true model at λ = {best}."
        )
        statistic, distance = curves.lines()
        layout = beside(
            Figure("What can be measured", _AXIS, Axis("Kolmogorov-Smirnov"), _TRUE, statistic),
            Figure("How far the true model is", _AXIS, Axis("IS cost per bin"), _TRUE, distance),
        )
        results = {"chosen": chosen, "best": best, **curves.results}
        return LessonOutput(layout, finding if curves.trials else "Measuring…", results)


def grouping_accuracy(w: Floats, h: Floats, groups: Integers, powers: Floats) -> float:
    """The percentage of components that are in the group of their true source.

    That is the source with the largest share of the cells that the component's mask takes, each
    cell counting alike, as in Itakura-Saito. `powers` is (2, bins, frames). The groups have no
    names, so the better of the two pairings counts, and the result is never below 50.
    """
    shares = powers / (powers.sum(axis=0) + FLOOR * powers.mean()) / (w @ h)
    sources = np.einsum("fk,gfk->gk", w, shares @ h.T).argmax(axis=0)
    right = float(np.mean(sources == groups))
    return 100 * max(right, 1 - right)


@dataclass(frozen=True)
class GroupingAccuracy(Duet, SweepExperiment):
    pair: str = choice(
        "model", "Sources", "The synthetic ones.", {"model": "The paper's model", **PAIRS}
    )
    frames: int = _frames_slider()
    overlap: int = overlap_slider()
    seed: int = seed_slider()

    @property
    def _is_from_model(self) -> bool:
        return self.pair == "model" and not (self.recording or self.second)

    def unused_controls(self) -> set[str]:
        if self._is_from_model:
            return {"overlap"}
        return {"frames", "pair"} if self.recording or self.second else {"frames"}

    def _problem(self, trial: int) -> tuple[Floats, Floats, float]:
        if self._is_from_model:
            return _sample_from_model(self.frames, self.seed, trial)
        own = self.recording or self.second
        mixture = replace(self, pair="guitar-reed" if own else self.pair).duet(self.overlap)
        spectra = np.array([mixture.spectra_of(part).T for part in mixture.parts.values()])
        return mixture.v**2, np.abs(spectra) ** 2, config_for("timbre", 0).knee

    @resumable
    def curves(self) -> Sweep:
        starts = {_BASELINE: "permute", "penalty, random starts": "published"}
        if not self._is_from_model:  # the model's frames have no timbre that lasts
            starts["penalty, timbre start"] = "timbre"
        known: dict[tuple[str, int, int], float] = {}

        def measure(penalty: int, trial: int) -> Measurement:
            v, powers, knee = self._problem(trial)
            # The baseline's fit has no penalty, so one serves for every λ.
            keys = [(start, penalty * (start != "permute"), trial) for start in starts.values()]
            for key in sorted(set(keys) - known.keys()):
                config, fit = yield from _fitted(v, *key[:2], knee, _TRIALS * self.seed + trial)
                groups = yield from without_output(config.groups_of(fit))
                known[key] = grouping_accuracy(fit.w, fit.h, groups, powers)
            return [known[key] for key in keys]

        return sweep(_LAMBDAS, list(starts), measure, _TRIALS)

    def figures(self, curves: SweepCurves) -> Layout:
        y, lines = Axis("components in the right group (%)", (47, 103)), curves.lines("dim", 1, 0)
        title = f"Accuracy of grouping, after {curves.trials} of {_TRIALS} trials"
        return Figure(title, _AXIS, y, *lines, *[_TRUE] * self._is_from_model)

    def finding(self, curves: SweepCurves) -> str:
        sentences = [f"NMF followed by grouping puts {curves.at(_BASELINE, 0):.0f}% right."]
        for name, values in list(curves.values.items())[1:]:
            best = 1 + int(np.argmax(values[1:]))
            sentences.append(
                f"{name.capitalize()}: at best {values[best]:.0f}%, at λ = {_LAMBDAS[best]}, "
                f"against {values[0]:.0f}% at λ = 0."
            )
        return " ".join(sentences)
