"""Fitting `dereverb`, and its result. It stores the masks, so it needs the network no more."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.resources import files

import numpy as np

from workbench.core.arrays import Array
from workbench.core.signal import Signal
from workbench.core.speech.stream import voice_of
from workbench.core.subtraction.prediction import Prediction
from workbench.core.subtraction.room import SHORTEST_SECONDS, VOICE_RATE, fit_room
from workbench.methods.hints import Hint
from workbench.methods.method import Job, Outcome, Solving, staged
from workbench.methods.networks import load_network
from workbench.methods.subtraction.dereverb import DereverbParameters
from workbench.methods.subtraction.result import SubtractedResult, level_text


class ReverbResult(SubtractedResult):
    kind = "reverb"

    def _findings(self) -> list[tuple[str, Sequence[tuple[float, float]]]]:
        assert isinstance(self.model, Prediction)
        title = f"Late reverberation, {level_text(self.share)}"
        return [(title, self.model.seconds_of(self.model.paths, self.signal.rate))]

    @classmethod
    def _model_from(
        cls, signal: Signal, arrays: Mapping[str, Array], hints: Sequence[Hint]
    ) -> Prediction:
        return Prediction.from_arrays(signal, [signal], arrays)


@cache
def _network() -> dict[str, Array]:
    with (files("workbench.resources") / "room_model.npz").open("rb") as file:
        return dict(np.load(file))


def solve(job: Job[DereverbParameters]) -> Solving:
    signal = job.signal
    reason = f"Reverberation cannot be measured in less than {SHORTEST_SECONDS:g} s"
    if signal.seconds >= SHORTEST_SECONDS:
        denoiser = partial(voice_of, load_network("speech_model"), rate=VOICE_RATE)
        steps = fit_room(signal, _network(), denoiser, job.allocate)
        model, share = yield from staged(steps, "Measuring the room", 0, 1)
        if model.paths:
            return Outcome(ReverbResult(signal, model, share), job.owners_of(2))
        reason = "No reverberation of a voice was found"
    notice = f"{reason}, so the audio is unchanged."
    return Outcome(ReverbResult(signal, None), job.owners_of(2), (notice,))
