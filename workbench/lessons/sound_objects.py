"""Sounds that move in frequency, under NMF and convolutive NMF (Smaragdis 2004)."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.factorization.convolutive import NmdConfig
from workbench.core.factorization.nmf import Factorization
from workbench.core.synthesis.studies import RATE, drums, sweeps
from workbench.display.figure_layout import Stack, above, beside
from workbench.display.figures import AudioClip, Axis, Figure, LanePlot
from workbench.lessons.clips import syllables
from workbench.lessons.computing import without_output
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs
from workbench.lessons.mixtures import (
    Mixture,
    best_nmf,
    component_spectrograms,
    own_mixture,
    part_names,
    peak_normalised,
)

_SCENES = {"sweeps": "Sweeps", "drums": "Drums", "syllables": "Syllables (synthetic speech)"}
_LENGTHS = (25, 50, 100, 150, 250, 350, 450)
_WINDOW_MS = 48


@dataclass(frozen=True)
class SoundObjects(OneSound):
    scene: str = choice("sweeps", "Sound", "What to take apart.", _SCENES)
    length: int = slider(350, "Object length", "How long a patch may be.", _LENGTHS, "ms")
    updates: str = choice(
        "joint",
        "Update of H",
        "The paper averages the lags' updates, which does not always lower the cost.",
        {"joint": "Joint", "published": "Averaged, as published"},
    )
    objects: int = slider(3, "Objects", "How many sounds to look for.", (2, 3, 4))
    seconds = 6.0

    def unused_controls(self) -> set[str]:
        return {"scene" if self.recording else "objects"}

    def _scene(self) -> tuple[Mixture, list[str]]:
        """The sound, and a name for each object."""
        if self.recording:
            return own_mixture(self.recording, self.seconds, _WINDOW_MS), part_names(self.objects)
        parts, hertz, log = {
            "sweeps": (sweeps, (0, 3500), False),
            "drums": (drums, (40, 8000), True),
            "syllables": (syllables, (0, 4500), False),
        }[self.scene]
        mixture = Mixture(parts(), _WINDOW_MS, hertz, log)
        return mixture, mixture.names

    def outputs(self) -> Outputs:
        (mixture, names), own = self._scene(), self.recording
        count, lags = len(names), round(self.length / 1000 * RATE / mixture.stft.hop)
        plain = yield from best_nmf(mixture.v, count)
        left, nmf_sounds, nmf_score = _column(mixture, names, "NMF", plain, self.length)
        yield LessonOutput(beside(left, None), "Fitting the objects…", sounds=[mixture.sound])

        config = NmdConfig(count, 40 if self.updates == "joint" else 80, 0, 3, self.updates)
        solver = yield from without_output(config.solver(mixture.v, [lags]))
        fit = yield from without_output(solver.steps())
        right, sounds, score = _column(mixture, names, "Convolutive", fit, self.length)
        rises = int((np.diff(fit.costs) > 1e-4 * fit.costs[1:]).sum())
        key, words, form = "si_sdr", "Mean SI-SDR", "{:.1f} dB".format
        if own:
            key, words, form = "unexplained_percent", "Left unexplained of V", "{:.0f}%".format
        finding = f"{words}: {form(nmf_score)} with one spectrum to a sound, "
        finding += f"and {form(score)} with a patch of {self.length} ms."
        if self.updates == "published":
            finding += " The averaged rule raised the cost "
            finding += f"in {rises} of {config.iterations} iterations."
        shared = {"components": count, "sources": 0, "window": _WINDOW_MS}
        title = own.name if own else _SCENES[self.scene]
        template = mixture.template(title, ("nmf", shared), ("nmd", shared))
        results = {key: {"nmf": nmf_score, "nmd": score}, "cost_rises": rises}
        sounds = [mixture.sound, nmf_sounds[0], *sounds]
        yield LessonOutput(beside(left, right), finding, results, sounds, template)


def _column(
    mixture: Mixture, names: list[str], label: str, fit: Factorization, length: float
) -> tuple[Stack, list[AudioClip], float]:
    """One fit's figures, its components' audio, and their score from `Mixture.assess`."""
    parts, colours = component_spectrograms(fit.w, fit.h), range(len(fit.h))
    order, score = mixture.assess(parts)
    w, h = np.atleast_3d(fit.w)[:, order], fit.h[order]
    sounds = mixture.component_clips(label, w, h, names, colours)
    lag = Axis("lag (ms)", (0, length if w.shape[2] > 1 else 1000 * mixture.stft.hop / RATE))
    patches = []
    for k, name in enumerate(names):
        frequency = replace(mixture.frequency, label=None) if k else mixture.frequency
        heatmap = mixture.heatmap(w[:, k], float(w[:, k].max()), 50, colours=[k])
        patches.append(Figure(f"W, for {name}", lag, frequency, heatmap))
    column = above(
        mixture.spectrogram(label, parts[order], colours),
        Figure("H", mixture.time, Axis(), LanePlot(peak_normalised(h), colours, (), sounds)),
        beside(*patches, shares=[1.45, *[1] * (len(patches) - 1)]),
        shares=(8, 5, 7),
    )
    return column, sounds, score


EXPERIMENTS = {"objects": SoundObjects}
