"""The mathematics: arrays in, arrays out. No Qt, files or devices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.core.errors import WorkbenchError as WorkbenchError

if TYPE_CHECKING:
    from workbench.core.factorization.convolutive import nmd as nmd
    from workbench.core.factorization.group_sparse import group_nmf as group_nmf
    from workbench.core.factorization.nmf import nmf as nmf
    from workbench.core.scoring.bss_eval import score as score
    from workbench.core.sparse.learning import learn_dictionary as learn_dictionary
    from workbench.core.unmixing.framewise import framewise_ice as framewise_ice
    from workbench.core.unmixing.ice import ice as ice
    from workbench.core.unmixing.ilrma import ilrma as ilrma
    from workbench.core.unmixing.jade import jade as jade
    from workbench.core.waves.pursuit import locate as locate
    from workbench.core.waves.scenes import noises as noises
    from workbench.core.waves.scenes import odd_room as odd_room
    from workbench.core.waves.scenes import random_scene as random_scene

# Each is imported on first use, so that listing the methods and opening the window never wait for
# numba to load.
_MODULE_OF = {
    "group_nmf": "factorization.group_sparse",
    "learn_dictionary": "sparse.learning",
    "locate": "waves.pursuit",
    "noises": "waves.scenes",
    "odd_room": "waves.scenes",
    "random_scene": "waves.scenes",
    "nmd": "factorization.convolutive",
    "nmf": "factorization.nmf",
    "jade": "unmixing.jade",
    "ice": "unmixing.ice",
    "framewise_ice": "unmixing.framewise",
    "ilrma": "unmixing.ilrma",
    "score": "scoring.bss_eval",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
