"""How the length of the STFT's window decides what NMF can tell apart."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.synthesis.instruments import hertz
from workbench.core.synthesis.studies import CHORD_NOTES
from workbench.display.figure_layout import above, beside
from workbench.display.figures import Axis, ColourKey, Figure, Line, vertical_line
from workbench.lessons import piano_fits
from workbench.lessons.computing import resumable
from workbench.lessons.controls import slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs, outputs_of
from workbench.lessons.mixtures import Mixture, best_nmf, component_spectrograms, part_names
from workbench.lessons.own_sounds import OwnSound
from workbench.lessons.piano_fits import piano
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, sweep

_WINDOWS = (8, 16, 32, 64, 128, 256, 512)
_COMPONENTS = 5


def _fit(mixture: Mixture) -> Generator[None, None, tuple[Floats, Floats, float]]:
    """W and H in the order of the parts, and their score from `Mixture.assess`."""
    fit = yield from best_nmf(mixture.v, _COMPONENTS)
    order, score = mixture.assess(component_spectrograms(fit.w, fit.h))
    return fit.w[:, order], fit.h[order], score


@resumable
def _by_window(octave: int, own: OwnSound | None) -> Sweep:
    def measure(window: int, _: int) -> Measurement:
        return (yield from _fit(piano(octave, window, own)))[2:]

    return sweep(_WINDOWS, ["unexplained" if own else "SI-SDR"], measure)


@dataclass(frozen=True)
class WindowLength(OneSound):
    window: int = slider(32, "Window", "The length of each spectrum's window.", _WINDOWS, "ms")
    octave: int = slider(-2, "Octave", "Move the four notes down.", (-2, -1, 0))
    seconds = piano_fits.SECONDS

    def unused_controls(self) -> set[str]:
        return {"octave"} if self.recording else set()

    def outputs(self) -> Outputs:
        own = self.recording
        mixture = piano(self.octave, self.window, own)
        w, h, score = yield from _fit(mixture)
        finding = (
            f"A window of {self.window} ms blurs each partial over {2000 / self.window:.0f} Hz"
        )
        colours: list[ColourKey] = [*range(4), 4 if own else "wave"]
        if own:
            finding += f". Five components leave {score:.0f}% of that spectrogram unexplained."
            names, key = part_names(_COMPONENTS), "unexplained_percent"
            title, y = "Misfit against the window", Axis("unexplained (%)", (0, 100))
        else:
            gap = float(np.diff([hertz(note + 12 * self.octave) for note in CHORD_NOTES]).min())
            finding += f", and the closest notes are {gap:.0f} Hz apart. "
            finding += f"Their SI-SDR is {score:.1f} dB."
            names, key = [*mixture.names, "spare"], "si_sdr"
            title, y = "Quality against the window", Axis("SI-SDR (dB)", (-10, 15))
        picture = mixture.spectrogram("What NMF finds", component_spectrograms(w, h), colours)
        lanes = above(*mixture.factor_figures("NMF", w, h, names, colours))
        clips = mixture.component_clips("NMF", w, h, names, colours)
        sounds = [mixture.sound, *clips[: None if own else 4]]
        run = "nmf", {"components": _COMPONENTS, "sources": 0, "window": self.window}
        template = mixture.template(own.name if own else "Piano notes", run)

        def output(curves: SweepCurves) -> LessonOutput:
            (values,) = curves.values.values()
            line = Line(curves.x, values, "accent", style="marked")
            x = Axis("window (ms)", (7, 600), log=True)
            chart = Figure(title, x, y, vertical_line(self.window), line)
            layout = beside(above(picture, chart, shares=(3, 2)), lanes)
            return LessonOutput(layout, finding, {key: score, **curves.results}, sounds, template)

        yield from outputs_of(_by_window(self.octave, own), output)
