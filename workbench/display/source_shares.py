"""How much of each place in a recording's spectrogram belongs to each of a version's sources."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.document.recording import Recording
from workbench.document.stem import Audio, Renderer, renderers_of, terms_of


def source_shares(stems: Sequence[Audio], times: Floats, bands: Floats) -> Floats | None:
    """(stems, bands, times), each from 0 to 1 of the recording, for colouring.

    None if a step in view cannot tell, as the unmixing methods cannot.
    """
    renderers = renderers_of(stems)
    wanted = list(dict.fromkeys([*stems, *(renderer.input for renderer in renderers)]))
    shares = {audio: np.zeros((len(bands) - 1, len(times) - 1), np.float32) for audio in wanted}
    users: dict[Recording | Renderer, list[Audio]] = {}
    for audio in wanted:
        for origin, weights in terms_of(audio).items():
            users.setdefault(origin, []).append(audio)
            if isinstance(origin, Recording):
                shares[audio] += weights[0]
    for renderer in renderers:  # in this order, each one's input is complete
        first, last = (frame / renderer.input.rate for frame in renderer.span)
        columns = np.flatnonzero((times[1:] > first) & (times[:-1] < last))
        if not len(columns):
            continue
        inside = slice(columns[0], columns[-1] + 1)
        matrix = np.array([terms_of(audio)[renderer] for audio in users[renderer]], np.float32)
        own = renderer.shares(matrix, times[columns[0] : columns[-1] + 2], bands)
        if own is None:
            return None
        for audio, share in zip(users[renderer], own, strict=True):
            shares[audio][:, inside] += share * shares[renderer.input][:, inside]
    return np.stack([shares[stem] for stem in stems]).clip(0, 1)
