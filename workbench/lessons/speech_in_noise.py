"""Speech mixed with a noise, for the lesson on online PLCA. Either may be the user's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.synthesis.studies import RATE, placed
from workbench.lessons.clips import load_clip
from workbench.lessons.controls import choice
from workbench.lessons.experiment import TwoSounds
from workbench.lessons.mixtures import Mixture
from workbench.lessons.own_sounds import OwnSound

SAMPLE_SECONDS = 4  # of noise without speech, from which the noise atoms are learned
_SPEECH_SECONDS = 5
ClipOrOwnSound = str | OwnSound  # the name of a synthetic clip, or one of the user's


def scene(
    noise: ClipOrOwnSound, snr: float, voice: ClipOrOwnSound = "voice"
) -> tuple[Mixture, Floats]:
    """The mixture of the speech and the noise, in that order, and an earlier noise sample."""
    if isinstance(voice, OwnSound):
        speech = placed([(0, voice.excerpt(_SPEECH_SECONDS))], _SPEECH_SECONDS)
    else:
        speech = load_clip(voice)
    sample, rest = _sample_and_rest(noise)
    gain = speech.std() / rest.std() * 10 ** (-snr / 20)
    voice_name = "your speech" if isinstance(voice, OwnSound) else "synthetic speech"
    noise_name = "your noise" if isinstance(noise, OwnSound) else noise
    parts = {voice_name: speech, noise_name: gain * rest}
    return Mixture(parts, 64, (100, RATE / 2)), gain * sample


def _sample_and_rest(noise: ClipOrOwnSound) -> tuple[Floats, Floats]:
    """A short noise is divided in the same proportion, and each part is repeated by itself."""
    whole = SAMPLE_SECONDS + _SPEECH_SECONDS
    samples = noise.excerpt(whole) if isinstance(noise, OwnSound) else load_clip(noise)
    sample, rest = np.split(samples, [len(samples) * SAMPLE_SECONDS // whole])
    if min(sample.std(), rest.std()) < 1e-3 * samples.std():
        raise WorkbenchError(
            "The noise is learned from its first part and mixed in from its second, and one of "
            "those is silent. Use a noise that goes on."
        )
    return np.resize(sample, SAMPLE_SECONDS * RATE), np.resize(rest, _SPEECH_SECONDS * RATE)


@dataclass(frozen=True)
class SpeechInNoise(TwoSounds):
    noise: str = choice(
        "birds", "Noise", "A synthetic one.", {"birds": "Birds", "knocks": "Knocks"}
    )
    takes: ClassVar[Mapping[str, str]] = {"recording": "speech", "second": "noise"}
    seconds = SAMPLE_SECONDS + _SPEECH_SECONDS

    def unused_controls(self) -> set[str]:
        return {"noise"} if self.second else set()

    def used_seconds(self, role: str) -> float:
        return _SPEECH_SECONDS if role == "speech" else self.seconds
