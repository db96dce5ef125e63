"""Hidden dependence in audio: two panned tracks that sometimes play the same thing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.synthesis.studies import RATE, tune
from workbench.core.unmixing.framewise import framewise_ice
from workbench.core.unmixing.jade import jade
from workbench.display.figure_layout import above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    Bars,
    Figure,
    Line,
    XSpan,
    bar_chart,
)
from workbench.lessons.controls import slider
from workbench.lessons.experiment import (
    LessonOutput,
    Outputs,
    SessionTemplate,
    TwoSounds,
)
from workbench.lessons.ice_scatter import scatter_figure
from workbench.lessons.mixtures import si_sdr

_FRAME, _LEAST_SECONDS = 512, 1


@dataclass(frozen=True)
class Unison(TwoSounds):
    """Two panned tracks that are dependent part of the time, because both then play the first."""

    share: int = slider(
        40, "Unison", "How much of the time both tracks are the same.", range(0, 71, 10), "%"
    )
    apart: int = slider(
        40, "Panned apart", "The angle between the two tracks.", range(20, 81, 10), "degrees"
    )
    seconds = 4.0

    def _tracks(self) -> dict[str, Floats]:
        seconds, tracks = self.common_seconds(), {}
        if seconds < _LEAST_SECONDS:
            raise WorkbenchError("This experiment needs a second or more of each sound.")
        entries = (self.recording, "your first", "guitar"), (self.second, "your second", "reed")
        for own, own_name, name in entries:
            samples = 2 * own.excerpt(seconds) if own else tune(name)
            tracks[own_name if own else name] = samples[: round(seconds * RATE) // 2 * 2]
        return tracks

    def outputs(self) -> Outputs:
        (name_1, first), (name_2, second) = self._tracks().items()
        half, angles = len(first) // 2, np.radians(45 + np.array([-0.5, 0.5]) * self.apart)
        together = np.arange(len(first)) % half >= (1 - self.share / 100) * half
        sources = np.array([first, np.where(together, first, second)])
        pans = np.array([np.cos(angles), np.sin(angles)])
        images = sources[:, :, None] * pans.T[:, None]
        x = images.sum(axis=0) + 3e-4 * np.random.default_rng(0).standard_normal(images[0].shape)
        fits = {"JADE": jade(x), "ICE": framewise_ice(x, _FRAME)}
        sounds, scores = [AudioClip.of("mixture", RATE, x)], {}
        for colour, (name, fit) in enumerate(fits.items(), 1):
            found = fit.images(x)
            orders = found, found[::-1]
            scores[name] = max(min(map(si_sdr, images, order)) for order in orders)
            sounds += [
                AudioClip.of(f"{name}: {k}", RATE, y, colour) for k, y in enumerate(found, 1)
            ]
        chances = fits["ICE"].independent
        assert chances is not None
        some = np.arange(0, len(chances) * _FRAME, 23)[: len(x) // 23]
        guess = chances[some // _FRAME] > 0.5
        matrices = np.linalg.inv(pans), fits["JADE"].matrix, fits["ICE"].matrix
        scatter = scatter_figure(x[some], guess, ~together[some], *matrices)
        seconds, share = half / RATE, self.share / 100
        strip = Figure(
            "What ICE believes",
            Axis("time (s)", (0, 2 * seconds), playhead=True),
            Axis("chance of independence", (-0.05, 1.05)),
            XSpan((1 - share) * seconds, seconds, 3, "unison"),
            XSpan((2 - share) * seconds, 2 * seconds, 3),
            Line((np.arange(len(chances)) + 0.5) * _FRAME / RATE, chances, 2),
        )
        bars = Bars(list(scores.values()), (1, 2), list(scores))
        quality = bar_chart("SI-SDR of the worse track (dB)", bars)
        finding = "The worse track comes out at {:.0f} dB with JADE, and at {:.0f} dB with ICE."
        parts = {name_1: images[0], f"{name_2}, then {name_1}": x - images[0]}
        runs: list[tuple[str, dict[str, Any]]] = [("ica", {}), ("latent-ica", {})]
        template = SessionTemplate("Two tracks, at times in unison", RATE, parts, runs)
        layout = beside(scatter, above(strip, quality, shares=(2, 1)), shares=(6, 5))
        yield LessonOutput(
            layout, finding.format(*scores.values()), {"si_sdr": scores}, sounds, template
        )
