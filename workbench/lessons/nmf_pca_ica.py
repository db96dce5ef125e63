"""Why non-negativity gives parts: one spectrogram under three factorizations (Smaragdis 2004)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.factorization.subspace import independent_spectra, principal_spectra
from workbench.core.synthesis.studies import chords, drums
from workbench.display.figure_layout import above, beside
from workbench.display.figures import Bars, ColourKey, bar_chart
from workbench.lessons.computing import without_output
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs
from workbench.lessons.mixtures import (
    Mixture,
    best_nmf,
    component_spectrograms,
    own_mixture,
    part_names,
)

_SCENES = {"piano": "Piano chords", "drums": "Drums"}
_METHODS = {"NMF": "nmf", "PCA": "spectral-pca", "ICA": "spectral-ica"}


@dataclass(frozen=True)
class ThreeFactorizations(OneSound):
    scene: str = choice("piano", "Sound", "What to take apart.", _SCENES)
    spare: int = slider(0, "Spare components", "Beyond one for each sound.", range(4))
    components: int = slider(4, "Components", "How many spectra each method gets.", range(2, 9))
    seconds = 8.0

    def unused_controls(self) -> set[str]:
        return {"scene", "spare"} if self.recording else {"components"}

    def _scene(self) -> tuple[Mixture, list[str], list[ColourKey]]:
        """The sound, and a name and a colour for each component."""
        if self.recording:
            mixture = own_mixture(self.recording, self.seconds, 64)
            return mixture, part_names(self.components), list(range(self.components))
        piano = self.scene == "piano"
        mixture = Mixture(chords(), 64, (150, 6000)) if piano else Mixture(drums(), 48, (40, 8000))
        colours: list[ColourKey] = [*range(len(mixture.names)), *["wave"] * self.spare]
        return mixture, [*mixture.names, *[""] * self.spare], colours

    def outputs(self) -> Outputs:
        (mixture, names, colours), own = self._scene(), self.recording
        v, count = mixture.v, len(names)
        fit = yield from best_nmf(v, count)
        principal = yield from without_output(principal_spectra(v, count))
        independent = yield from without_output(independent_spectra(v, principal))
        columns, scores, negative = [], {}, {}
        for label, w in zip(_METHODS, (fit.w, principal, independent), strict=True):
            h = fit.h if label == "NMF" else np.linalg.pinv(w) @ v
            # A component of PCA or ICA has an arbitrary sign, so make its gains mostly positive.
            signs = np.where(h.sum(axis=1) < 0, -1, 1)
            w, h = (w * signs).astype(np.float32), (h * signs[:, None]).astype(np.float32)
            below = np.abs(w.clip(max=0)).sum(axis=0) / np.abs(w).sum(axis=0)
            negative[label], models = float(below.mean()), component_spectrograms(w, h)
            if own:
                order, scores[label] = mixture.by_energy(models), mixture.unexplained(w @ h)
                bars = Bars(100 * below[order], colours, names)
                quality = bar_chart("area of W below zero (%)", bars, (0, 100))
            else:
                order, each = mixture.scored(mixture.separated(models))
                scores[label] = float(np.mean(each))
                quality = bar_chart("SI-SDR (dB)", Bars(each, colours, mixture.names), (-20, 30))
            lanes = mixture.factor_figures(label, w[:, order], h[order], names, colours)
            columns.append(above(*lanes, quality, shares=(9, 9, 8)))
            yield None
        key, words, form = "si_sdr", "Mean SI-SDR", "{} {:.1f} dB"
        if own:
            key, words, form = "unexplained_percent", "Left unexplained of V", "{} {:.0f}%"
        finding = (
            f"{words}: {', '.join(form.format(*each) for each in scores.items())}. Red is below "
            f"zero: {negative['PCA']:.0%} of the area of PCA's spectra and {negative['ICA']:.0%} "
            "of ICA's, which can only cancel something else."
        )
        runs = [(name, {"components": count, "sources": 0}) for name in _METHODS.values()]
        template = mixture.template(own.name if own else self.scene.capitalize(), *reversed(runs))
        results = {key: scores, "negative_share": negative}
        yield LessonOutput(beside(*columns), finding, results, [mixture.sound], template)


EXPERIMENTS = {"parts": ThreeFactorizations}
