"""Any method in one call: arrays in, stems out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.api.session import Session
from workbench.core.arrays import Floats
from workbench.methods.plug_ins.function import Function


def separate(
    samples: ArrayLike,
    rate: int,
    method: str | Function = "nmf",
    *,
    examples: Mapping[str, ArrayLike] | None = None,
    noise: ArrayLike | None = None,
    references: Sequence[ArrayLike] = (),
    **settings: Any,
) -> dict[str, Floats]:
    """The stems of `workbench run`, by name, each shaped like `samples`.

    Audio is (frames, channels) or (frames,), all at `rate`. `examples` are solo takes by the name
    of their source, `noise` is a sample of the noise alone, and `references` are the tracks that
    bleed into it. Notes go to the log "workbench".
    """
    session = Session.from_samples(samples, rate)
    session.add(method, examples=examples, noise=noise, references=references, **settings)
    stems = session.stems()
    return stems if np.ndim(samples) == 2 else {name: stem[:, 0] for name, stem in stems.items()}
