"""Any method from Python in one call: arrays in, stems out."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.checks import require_choice, require_count
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_HOURS, MAX_RATE, MIN_RATE
from workbench.core.memory import require_memory
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.fitting import Request, fit
from workbench.document.io.export import rendered, stem_names
from workbench.document.io.labels import NOISE
from workbench.document.recording import Recording
from workbench.document.source_assigner import SourceAssigner
from workbench.methods import method_named
from workbench.methods.method import Takes


def separate(
    samples: ArrayLike,
    rate: int,
    method: str = "nmf",
    *,
    examples: Mapping[str, ArrayLike] | None = None,
    noise: ArrayLike | None = None,
    **settings: Any,
) -> dict[str, Floats]:
    """The stems of `workbench run`, by name, each shaped like `samples`.

    Audio is (frames, channels) or (frames,), all at `rate`. `examples` are solo takes by the name
    of their source, and `noise` is a sample of the noise alone. Notes go to the log "workbench".
    """
    chosen = method_named(method)
    for name in settings:
        require_choice(f"A setting of {method}", name, list(chosen.parameters().values()))
    parameters, cast = chosen.parameters(**settings), SourceAssigner(chosen)
    if examples and Takes.EXAMPLES not in chosen.takes:
        raise WorkbenchError(f"{method} takes no examples.")
    if noise is not None and Takes.NOISE not in chosen.takes:
        raise WorkbenchError(f"{method} takes no sample of the noise. Use denoise or plca.")
    recording = _recording("samples", samples, rate)
    for name, take in (examples or {}).items():
        cast.add_example(cast.soloist(name), name, _recording(f"examples[{name!r}]", take, rate))
    if noise is not None:
        cast.add_example(cast.named(NOISE), NOISE, _recording("noise", noise, rate))

    run = finish(fit(Request(chosen, parameters, recording, None, cast.sources, (*cast.takes,))))
    for notice in run.notices:
        logging.getLogger("workbench").warning("%s", notice)
    shape = len(run.tracks), recording.frames, recording.channels
    require_memory(4 * np.prod(shape, dtype=float), "`workbench run` writes stems to disk instead.")
    stems, weights = np.empty(shape, np.float32), run.weights([track.id for track in run.tracks])
    for _, (start, stop), part in rendered(run, weights, (0, recording.frames)):
        stems[:, start:stop] = part
    shaped = stems if np.ndim(samples) == 2 else stems[..., 0]
    return dict(zip(stem_names(run.tracks), shaped, strict=True))


def _recording(name: str, samples: ArrayLike, rate: int) -> Recording:
    require_count("rate", rate, MIN_RATE, MAX_RATE)
    array = np.asarray(samples)
    if array.dtype.kind not in "if" or array.size == 0:
        raise WorkbenchError(f"{name} must hold signed samples, not {array.dtype} {array.shape}.")
    signal = ArraySignal(array, int(rate))
    if signal.seconds > MAX_HOURS * 3600:
        raise WorkbenchError(f"{name} is longer than the limit of {MAX_HOURS} hours.")
    frames = signal.read(0, signal.frames)
    if not np.isfinite([frames.min(), frames.max()]).all():
        raise WorkbenchError(f"{name} holds NaN or infinite values. Replace them first.")
    return Recording.of(name, frames, signal.rate)
