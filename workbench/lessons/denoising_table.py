"""SDR, SIR and SAR of denoised speech, beside the table of Duan, Mysore and Smaragdis (2012)."""

import math
from collections.abc import Generator, Mapping

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.scoring.bss_eval import project, reader
from workbench.core.signal import ArraySignal
from workbench.core.synthesis.studies import RATE
from workbench.display.figure_layout import above, beside
from workbench.display.figures import AudioClip, ColourKey, table
from workbench.lessons.computing import without_output
from workbench.lessons.experiment import LessonOutput
from workbench.lessons.mixtures import Mixture

_MEASURES = "SDR (dB)", "SIR (dB)", "SAR (dB)"
_INPUT = "noisy input"
_SPLIT_LEAD = "SDR, {} the best SIR, and {} the best SAR"
_COLOURS: dict[str, ColourKey] = {
    _INPUT: "dim", "offline PLCA": 1, "online PLCA": 0, "online IS-NMF": 2,
}  # fmt: skip
# The two examples on the authors' slides, by their SNR. The rows are the first three above.
_PUBLISHED = {
    10: [[10.0, 10.0, 75.4], [9.8, 26.0, 9.9], [12.9, 20.7, 13.7]],
    5: [[5.0, 5.0, 77.2], [11.3, 27.8, 11.4], [9.9, 23.5, 10.1]],
}


def score_table(
    mixture: Mixture, estimates: Mapping[str, Floats], snr: int
) -> Generator[None, None, LessonOutput]:
    """Score each method's estimate of the mixture's first part by BSS Eval v3."""
    names, colours = list(_COLOURS), list(_COLOURS.values())
    audio = [mixture.samples, *(estimates[name] for name in names[1:])]
    readers = (reader([ArraySignal(x, RATE) for x in xs]) for xs in (mixture.parts.values(), audio))
    projections = yield from without_output(project(next(readers), next(readers), len(audio[0])))
    scores = projections.decibels(np.eye(len(audio)))[:3, 0].T
    scores[0, 2] = math.inf  # the input is exactly the sum of its parts, so it has no artefacts
    measured = table(f"Measured here, at an SNR of {snr} dB", scores, names, _MEASURES, colours)
    published = (
        table(f"The paper's example at {level} dB", rows, names[:3], _MEASURES, colours)
        for level, rows in _PUBLISHED.items()
    )
    leaders = [names[1 + int(column.argmax())] for column in scores[1:].T]
    finding = f"Online PLCA takes the SDR from {scores[0, 0]:.1f} to {scores[2, 0]:.1f} dB. "
    best = "SDR, SIR and SAR" if len(set(leaders)) == 1 else _SPLIT_LEAD.format(*leaders[1:])
    finding += f"Of the three methods, {leaders[0]} has the best {best}."
    rows = zip(names, scores.tolist(), strict=True)
    results = {name: dict(zip(("sdr", "sir", "sar"), row, strict=True)) for name, row in rows}
    sounds = [AudioClip.of(n, RATE, x, c) for n, x, c in zip(names, audio, colours, strict=True)]
    return LessonOutput(above(measured, beside(*published)), finding, {"scores": results}, sounds)
