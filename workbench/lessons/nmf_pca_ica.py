"""Why non-negativity gives parts: one spectrogram under three factorizations (Smaragdis 2004)."""

from dataclasses import dataclass

import numpy as np

from workbench.core.factorization.subspace import independent_spectra, principal_spectra
from workbench.core.synthesis.studies import chords, drums
from workbench.display.figure_layout import above, beside
from workbench.display.figures import Bars, ColourKey, bar_chart
from workbench.lessons.computing import without_output
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import Experiment, LessonOutput, Outputs
from workbench.lessons.mixtures import Mixture, best_nmf, component_spectrograms

_SCENES = {"piano": "Piano chords", "drums": "Drums"}
_METHODS = {"NMF": "nmf", "PCA": "spectral-pca", "ICA": "spectral-ica"}


@dataclass(frozen=True)
class ThreeFactorizations(Experiment):
    scene: str = choice("piano", "Sound", "What to take apart.", _SCENES)
    spare: int = slider(0, "Spare components", "Beyond one for each sound.", range(4))

    def outputs(self) -> Outputs:
        piano = self.scene == "piano"
        mixture = Mixture(chords(), 64, (150, 6000)) if piano else Mixture(drums(), 48, (40, 8000))
        v, sounds = mixture.v, len(mixture.names)
        count, names = sounds + self.spare, [*mixture.names, *[""] * self.spare]
        colours: list[ColourKey] = [*range(sounds), *["wave"] * self.spare]
        fit = yield from best_nmf(v, count)
        principal = yield from without_output(principal_spectra(v, count))
        independent = yield from without_output(independent_spectra(v, principal))
        columns, scores, negative = [], {}, {}
        for label, w in zip(_METHODS, (fit.w, principal, independent), strict=True):
            h = fit.h if label == "NMF" else np.linalg.pinv(w) @ v
            # A component of PCA or ICA has an arbitrary sign, so make its gains mostly positive.
            signs = np.where(h.sum(axis=1) < 0, -1, 1)
            w, h = (w * signs).astype(np.float32), (h * signs[:, None]).astype(np.float32)
            order, each = mixture.scored(mixture.separated(component_spectrograms(w, h)))
            scores[label] = float(np.mean(each))
            negative[label] = float(np.mean(-w.clip(max=0).sum(axis=0) / np.abs(w).sum(axis=0)))
            lanes = mixture.factor_figures(label, w[:, order], h[order], names, colours)
            quality = bar_chart("SI-SDR (dB)", Bars(each, colours, mixture.names), (-20, 30))
            columns.append(above(*lanes, quality, shares=(9, 9, 8)))
            yield None
        finding = (
            "Mean SI-SDR: " + ", ".join(f"{name} {score:.1f} dB" for name, score in scores.items())
            + f". Red is below zero: {negative['PCA']:.0%} of the area of PCA's spectra and "
            f"{negative['ICA']:.0%} of ICA's, which can only cancel something else."
        )  # fmt: skip
        runs = [(name, {"components": count, "sources": 0}) for name in _METHODS.values()]
        template = mixture.template(self.scene.capitalize(), *reversed(runs))
        results = {"si_sdr": scores, "negative_share": negative}
        yield LessonOutput(beside(*columns), finding, results, [mixture.sound], template)


EXPERIMENTS = {"parts": ThreeFactorizations}
