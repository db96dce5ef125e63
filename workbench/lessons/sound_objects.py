"""Sounds that move in frequency, under NMF and convolutive NMF (Smaragdis 2004)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.factorization.convolutive import NmdConfig
from workbench.core.factorization.nmf import Factorization
from workbench.core.synthesis.studies import RATE, drums, sweeps
from workbench.lessons.clips import syllables
from workbench.lessons.experiment import Board, Boards, Experiment, quietly, slider
from workbench.lessons.figures import Axis, Figure, Lanes, Sound, Stack, above, beside
from workbench.lessons.mixtures import Mixture, best_nmf, parts_of, to_peak
from workbench.methods.parameters import parameter

_SCENES = {"sweeps": "Sweeps", "drums": "Drums", "syllables": "Syllables (synthetic speech)"}
_WINDOW_MS = 48


@dataclass(frozen=True)
class Objects(Experiment):
    scene: str = parameter("sweeps", "Sound", "What to take apart.", choices=_SCENES)
    length: int = slider(
        350, "Object length", "How long a patch may be.", (25, 50, 100, 150, 250, 350, 450), "ms"
    )
    updates: str = parameter(
        "joint",
        "Update of H",
        "The paper averages the lags' updates, which does not always lower the cost.",
        choices={"joint": "Joint", "published": "Averaged, as published"},
    )

    def boards(self) -> Boards:
        parts, hertz, log = {
            "sweeps": (sweeps, (0, 3500), False),
            "drums": (drums, (40, 8000), True),
            "syllables": (syllables, (0, 4500), False),
        }[self.scene]
        mixture = Mixture(parts(), _WINDOW_MS, hertz, log)
        count, lags = len(mixture.names), round(self.length / 1000 * RATE / mixture.stft.hop)
        plain = yield from best_nmf(mixture.v, count)
        left, nmf_sounds, nmf_score = _column(mixture, "NMF", plain, self.length)
        yield Board(beside(left, None), "Fitting the objects…", sounds=[mixture.sound])

        plan = NmdConfig(count, 40 if self.updates == "joint" else 80, 0, 3, self.updates)
        solver = yield from quietly(plan.solver(mixture.v, [lags]))
        fit = yield from quietly(solver.steps())
        right, sounds, score = _column(mixture, "Convolutive", fit, self.length)
        rises = int((np.diff(fit.costs) > 1e-4 * fit.costs[1:]).sum())
        words = f"Mean SI-SDR: {nmf_score:.1f} dB with one spectrum to a sound, and {score:.1f} dB "
        words += f"with a patch of {self.length} ms."
        if self.updates == "published":
            words += (
                f" The averaged rule raised the cost in {rises} of {plan.iterations} iterations."
            )
        shared = {"components": count, "sources": 0, "window": _WINDOW_MS}
        yield Board(
            beside(left, right),
            words,
            {"si_sdr": {"nmf": nmf_score, "nmd": score}, "cost_rises": rises},
            [mixture.sound, nmf_sounds[0], *sounds],
            mixture.handout(_SCENES[self.scene], ("nmf", shared), ("nmd", shared)),
        )


def _column(
    mixture: Mixture, label: str, fit: Factorization, length: float
) -> tuple[Stack, list[Sound], float]:
    parts, colours = parts_of(fit.w, fit.h), range(len(fit.h))
    order, scores = mixture.scored(mixture.separated(parts))
    w, h = np.atleast_3d(fit.w)[:, order], fit.h[order]
    sounds = mixture.components(label, w, h, mixture.names, colours)
    lag = Axis("lag (ms)", (0, length if w.shape[2] > 1 else 1000 * mixture.stft.hop / RATE))
    patches = [
        Figure(
            f"W, for {name}",
            lag,
            Axis(limits=mixture.frequency.limits, log=mixture.frequency.log)
            if k
            else mixture.frequency,
            mixture.image(w[:, k], float(w[:, k].max()), 50, colours=[k]),
        )
        for k, name in enumerate(mixture.names)
    ]
    column = above(
        mixture.spectrogram(label, parts[order], colours),
        Figure("H", mixture.time, Axis(), Lanes(to_peak(h), colours, (), sounds)),
        beside(*patches, shares=[1.45, *[1] * (len(patches) - 1)]),
        shares=(8, 5, 7),
    )
    return column, sounds, float(np.mean(scores))


EXPERIMENTS = {"objects": Objects}
