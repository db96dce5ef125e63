"""Checking what a program passes in, and making recordings and requests of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.checks import require_choice, require_count
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_HOURS, MAX_RATE, MIN_RATE
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.edits.steps import Request
from workbench.document.io.labels import NOISE
from workbench.document.io.opening import open_recording
from workbench.document.io.sounds import load_sound
from workbench.document.recording import Recording
from workbench.document.source_assigner import SourceAssigner
from workbench.methods.hints import Example, Reference
from workbench.methods.method import Method, Takes
from workbench.methods.parameters import Parameters
from workbench.methods.repair.family import REMOVED

FilePath = str | PathLike[str]
AudioLike = ArrayLike | FilePath  # samples at the session's rate, or a file at any


def recording_from(name: str, audio: AudioLike, rate: int) -> Recording:
    if isinstance(audio, str | PathLike):
        return finish(open_recording(Path(audio)))
    require_count("rate", rate, MIN_RATE, MAX_RATE)
    array = np.asarray(audio)
    if array.dtype.kind not in "if" or array.size == 0:
        raise WorkbenchError(f"{name} must hold signed samples, not {array.dtype} {array.shape}.")
    signal = ArraySignal(array, int(rate))
    if signal.seconds > MAX_HOURS * 3600:
        raise WorkbenchError(f"{name} is longer than the limit of {MAX_HOURS} hours.")
    frames = signal.read(0, signal.frames)
    if not np.isfinite([frames.min(), frames.max()]).all():
        raise WorkbenchError(f"{name} holds NaN or infinite values. Replace them first.")
    return Recording.of(name, frames, signal.rate)


def parameters_from(method: Method[Any], settings: Mapping[str, Any]) -> Parameters:
    for name in settings:
        require_choice(f"A setting of {method.name}", name, list(method.parameters().values()))
    return method.parameters(**settings)


def request_from(
    method: Method[Any],
    parameters: Parameters,
    rate: int,
    examples: Mapping[str, AudioLike] | None,
    noise: AudioLike | None,
    stems: Mapping[str, AudioLike] | None,
    sounds: Sequence[str],
    references: Sequence[AudioLike],
) -> Request:
    if examples and Takes.EXAMPLES not in method.takes:
        raise WorkbenchError(f"{method.name} takes no examples.")
    if sounds and Takes.SOUNDS not in method.takes:
        raise WorkbenchError(f"{method.name} takes no learned sounds.")
    if stems and Takes.STEMS not in method.takes:
        raise WorkbenchError(f"{method.name} takes no stems.")
    if not isinstance(references, list | tuple):
        raise WorkbenchError("references must be a list, of arrays or of files.")
    if bool(references) != (Takes.REFERENCES in method.takes):
        fault = "takes no references" if references else "needs references=[...]: what bleeds"
        raise WorkbenchError(f"{method.name} {fault}.")
    if noise is not None and Takes.NOISE not in method.takes:
        raise WorkbenchError(
            f"{method.name} takes no sample of the noise. Use denoise, online-plca or plca."
        )
    assigner = SourceAssigner(method)
    for name, take in (examples or {}).items():
        recording = recording_from(f"examples[{name!r}]", take, rate)
        assigner.add_example(assigner.soloist(name), name, recording)
    for name, take in (stems or {}).items():
        recording = recording_from(f"stems[{name!r}]", take, rate)
        assigner.takes.append(Example(assigner.soloist(name), name, recording))
    for index, take in enumerate(references):
        recording = recording_from(f"references[{index}]", take, rate)
        assigner.takes.append(Reference(REMOVED, recording.name, recording))
    for name in (sounds,) if isinstance(sounds, str) else sounds:
        sound = load_sound(name, 0)
        is_noise = Takes.NOISE in method.takes
        owner = assigner.named(NOISE) if is_noise else assigner.soloist(sound.name)
        assigner.takes.append(replace(sound, source=owner))
    if noise is not None:
        assigner.add_example(assigner.named(NOISE), NOISE, recording_from("noise", noise, rate))
    return Request(method, parameters, hints=tuple(assigner.takes), named=assigner.sources)
