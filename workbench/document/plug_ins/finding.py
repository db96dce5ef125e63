"""Which plug-ins are installed. Their names are known without running any of them."""

import re
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from workbench.audio.folders import data_folder
from workbench.core.errors import WorkbenchError
from workbench.methods import METHODS
from workbench.methods.plug_ins.function import method_name

ENTRY_POINT_GROUP = "workbench.methods"
_RESERVED = "recipe", "reference", "mixture"  # commands and evaluations use these as methods

Origin = Path | EntryPoint


@dataclass(frozen=True)
class Installed:
    origins: dict[str, Origin]  # by the method's name
    notices: list[str]  # on those that were skipped for their names


def plug_in_folder() -> Path:
    return data_folder("plug-ins")


def installed() -> Installed:
    """Of two with one name the folder's counts, and neither replaces a built-in method."""
    try:
        files = sorted(p for p in plug_in_folder().glob("*.py") if p.name[0] not in "._")
    except WorkbenchError:  # a home that cannot be written has no such folder
        files = []
    named: list[tuple[str, Origin]] = [(path.stem, path) for path in files]
    named += [(point.name, point) for point in entry_points(group=ENTRY_POINT_GROUP)]
    found, taken = Installed({}, []), {*_RESERVED, *(method.name for method in METHODS)}
    for given, origin in named:
        name = method_name(given)
        if not re.fullmatch(r"\w[\w.-]*", name):
            fault = "Its name may hold only letters, digits, dots, - and _. Rename it."
        elif name in taken:
            fault = f"The program has its own {name!r}. Rename it."
        elif name in found.origins:
            fault = f"{described(found.origins[name])} has that name too. Rename one."
        else:
            found.origins[name] = origin
            continue
        found.notices.append(f"The plug-in {described(origin)} was skipped. {fault}")
    return found


def described(origin: Origin) -> str:
    return str(origin) if isinstance(origin, Path) else f"{origin.name} ({origin.value})"
