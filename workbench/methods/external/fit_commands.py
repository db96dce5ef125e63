"""The fits of outside separators: run the command, and keep its stems."""

import os
import re
from collections.abc import Generator, Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE, is_silent
from workbench.methods.external.calls import Call, Reply
from workbench.methods.external.commands import DEMUCS, CommandParameters, DemucsParameters
from workbench.methods.external.stored_stems import store
from workbench.methods.method import REST, Job, Outcome, Progress, Solving, staged

_DEMUCS_FLAGS = "--float32", "--clip-mode=none", "--shifts=0"
_DEMUCS_RATE = 44100
# Demucs 4.1 clips at full scale even with these flags, and a stem can be louder than its mix.
# It normalises its input, so the level changes nothing else.
_DEMUCS_PEAK = 0.25
_RUNNING = 0.95  # of the progress


def solve_command(job: Job[CommandParameters]) -> Solving:
    reply = yield from _run(job, Call(job.parameters.command, job.signal))
    return (yield from _outcome(job, reply.stems, "", reply.notices))


def solve_demucs(job: Job[DemucsParameters]) -> Solving:
    """Other is the input less all the other stems, so nothing is left for Rest."""
    arguments = *_DEMUCS_FLAGS, *_model_flags(job.parameters)
    call = Call(DEMUCS.name, job.signal, arguments, _DEMUCS_RATE, _DEMUCS_PEAK, in_pairs=True)
    reply = yield from _run(job, call)
    *usual, other = DEMUCS.sources
    names = dict.fromkeys([*usual, *reply.stems])
    stems = {name: reply.stems[name] for name in names if name in reply.stems and name != other}
    if not stems:
        raise WorkbenchError(f"Demucs wrote no stem but {other}.")
    return (yield from _outcome(job, stems, other, reply.notices))


def _model_flags(parameters: DemucsParameters) -> list[str]:
    """Loading a model can run its code, and these settings may come from a stranger's session.

    So they cannot name another publisher on the hub, nor a folder that came with the session.
    """
    model, folder = parameters.model, os.path.expanduser(parameters.model_folder)  # noqa: PTH111
    if not re.fullmatch(r"\w[\w.-]*", model):
        raise WorkbenchError(f"Model must be a plain name such as htdemucs, not {model!r}.")
    if folder and not os.path.isabs(folder):  # noqa: PTH117
        raise WorkbenchError(f"Model folder must be a full path, not {folder!r}.")
    return [f"--name={model}", *([f"--repo={folder}"] if folder else [])]


def _run(job: Job[Any], call: Call) -> Generator[Progress, None, Reply]:
    assert job.run_command
    if is_silent(job.signal):
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    return staged(job.run_command(call), f"Running {call.command}", 0, _RUNNING)


def _outcome(
    job: Job[Any], stems: Mapping[str, Signal], remainder: str, notices: tuple[str, ...]
) -> Solving:
    storing = store(job.signal, stems, remainder, job.allocate)
    result = yield from staged(storing, "Keeping the stems", _RUNNING, 1)
    names = {index: name for index, name in enumerate(result.names) if name}
    owners = tuple(index if index in names else REST for index in range(result.components))
    return Outcome(result, owners, notices, names)
