"""Fitting `song`: the network's masks, corrected by any hints."""

import numpy as np

from workbench.core.song import STEMS
from workbench.core.song.splitter import SongSplitter
from workbench.methods.correction.learning import STAGE, learn_correction
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.networks import load_network
from workbench.methods.song.masks import SongMasks
from workbench.methods.song.result import SongResult, mask_results, shape_of_masks
from workbench.methods.song.song import SongParameters


def solve(job: Job[SongParameters]) -> Solving:
    """Without hints it returns at once, since the network runs where the result is first read."""
    previous, signal, owners = job.previous, job.signal, job.owners_of(len(STEMS))
    if previous and not previous.extend:
        assert isinstance(previous.result, SongResult)
        masks = previous.result.masks
    else:
        yield Progress(0, "Loading the network")
        splitter = SongSplitter(signal, load_network("song_model"))
        masks = SongMasks(job.allocate(shape_of_masks(signal), np.uint8), splitter)
    parts = mask_results(signal, masks)
    correction = yield from staged(learn_correction(job, parts[0], owners, masks), STAGE, 0, 1)
    parts = [part.with_correction(correction) for part in parts]
    return Outcome(SongResult(signal, masks, parts), owners)
