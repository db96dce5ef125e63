"""From the spectrogram V to the sound of one component, by way of W H and a mask."""

from dataclasses import dataclass

import numpy as np

from workbench.display.figure_layout import above, beside
from workbench.display.figures import Figure, Heatmap
from workbench.lessons import piano_fits
from workbench.lessons.computing import last_value
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs
from workbench.lessons.mixtures import component_spectrograms
from workbench.lessons.piano_fits import FITS, ITERATIONS, SEED, STOPS, fitted, piano, template_of


@dataclass(frozen=True)
class SpectrogramAndMask(OneSound):
    fit: str = choice("kl", "Fit", "What counts as a good fit.", FITS)
    components: int = slider(6, "Components", "How many spectra W has.", range(4, 9))
    component: int = slider(1, "Component", "The one whose mask is shown.", range(1, 9))
    iteration: int = slider(ITERATIONS, "Iteration", "Scrub through the fit.", STOPS)
    animated_control = "iteration"
    seconds = piano_fits.SECONDS

    def outputs(self) -> Outputs:
        mixture = piano(own=self.recording)
        fit = yield from last_value(fitted(self.recording, self.fit, self.components, SEED))
        k, (w, h) = min(self.component, self.components) - 1, fit.factors(self.iteration)
        name, colour, root = fit.names[k], fit.colours[k], 1 / fit.power
        mask = fit.mask([k], self.iteration)
        masked, parts = mask * mixture.v, component_spectrograms(w, h)
        shades = Heatmap(mixture.on_frequency_axis(mask), (0, 1), "gain", [colour], smooth=True)
        title = FITS[self.fit]
        layout = above(
            beside(
                mixture.spectrogram("V"),
                *mixture.factor_figures(title, w, h, fit.names, fit.colours, root),
            ),
            beside(
                mixture.spectrogram("The model W H", parts, fit.colours, (w @ h) ** root),
                Figure(f"Mask of {name}", mixture.time, mixture.frequency, shades),
                mixture.spectrogram("V under that mask", None, [colour], masked),
            ),
        )
        share = float(mixture.energy_shares(parts)[k])
        passed = float(np.mean(mask > 0.5))
        finding = (
            f"At iteration {self.iteration}, the mask of component {k + 1} of {self.components} "
            f"is above one half in {passed:.0%} of the cells, and takes {share:.1%} of the "
            "energy. All the masks sum to one."
        )
        sounds = [
            mixture.sound,
            mixture.masked_clip("this component", lambda: mask, colour),
            mixture.masked_clip("all the others", lambda: 1 - mask, "dim"),
        ]
        results = {"energy_share": share, "cells_above_half": passed}
        template = template_of([fit], self.recording, SEED, self.iteration)
        yield LessonOutput(layout, finding, results, sounds, template)
