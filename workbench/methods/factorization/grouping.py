"""Automatic grouping of any result that has atoms. scipy is imported only on first use."""

from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from weakref import WeakKeyDictionary

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.checks import require_choice
from workbench.core.errors import WorkbenchError
from workbench.core.grouping.profiles import Profiles, profiles_of
from workbench.core.threads import serial_blas
from workbench.methods.pictures import Factors
from workbench.methods.result import Result

# The cues to group by, each with its label. The first is the default.
CUES: Mapping[str, str] = {
    "overall": "Overall likeness",
    "timbre": "Timbre",
    "rhythm": "Rhythm",
    "percussive": "Percussive or tonal",
    "pitch": "Pitch range",
    "stereo": "Stereo position",
}

_MODEL = files("workbench.resources") / "grouping_model.npz"
_measured: WeakKeyDictionary[Result, dict[str, tuple[Profiles, Floats]]] = WeakKeyDictionary()


def cues_for(result: Result) -> dict[str, str]:
    """Those of `CUES` that this result can be grouped by: none if it has no atoms."""
    if result.pictures.get(Factors) is None:
        return {}
    return {cue: CUES[cue] for cue in CUES if cue != "stereo" or result.signal.channels > 1}


def automatic_owners(result: Result, sources: int, cue: str = "overall") -> tuple[int, ...]:
    """Each component's source, from 0 and loudest first. `sources` 0 gives each its own."""
    from workbench.core.grouping.automatic import group_by_distance

    with serial_blas():
        owners = group_by_distance(
            *_distances(result, cue), sources or result.components, single_cue=cue != "overall"
        )
    return tuple(owners.tolist())


def follow_placed(
    result: Result, owners: Sequence[int], placed: Collection[int]
) -> tuple[int, ...]:
    """Each component's source, after each has joined the nearest one that was `placed` by hand."""
    from workbench.core.grouping.automatic import join_nearest_placed

    if not placed or not cues_for(result):
        return tuple(owners)
    with serial_blas():
        return tuple(
            join_nearest_placed(*_distances(result, "overall"), np.array(owners), placed).tolist()
        )


def component_distances(result: Result) -> Floats:
    """For each pair of components, roughly the probability that their sources differ."""
    with serial_blas():
        return _distances(result, "overall")[1]


def component_profiles(factors: Factors, components: int) -> Profiles:
    return profiles_of(
        factors.atoms,
        factors.frequencies,
        factors.activations,
        factors.frame_seconds,
        factors.owners,
        components,
    )


def _distances(result: Result, cue: str) -> tuple[Profiles, Floats]:
    from workbench.core.grouping.automatic import BLENDS, blended_distances
    from workbench.core.grouping.network import different_source_probabilities
    from workbench.core.grouping.position import positions
    from workbench.core.grouping.traits import squared_distances

    factors = result.pictures.get(Factors)
    if factors is None:
        raise WorkbenchError("This result has no spectra to group by. Move components by hand.")
    require_choice("The cue", cue, list(cues_for(result)))
    known = _measured.setdefault(result, {})
    if cue not in known:
        profiles = component_profiles(factors, result.components)
        if cue == "stereo":
            distances = squared_distances(positions(profiles, result.signal))
        elif cue == "overall":
            stereo = positions(profiles, result.signal) if result.signal.channels > 1 else None
            with _MODEL.open("rb") as file:
                distances = different_source_probabilities(profiles, stereo, np.load(file))
        else:
            distances = blended_distances(profiles, BLENDS[cue])
        known[cue] = profiles, distances
    return known[cue]
