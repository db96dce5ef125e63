"""Telling a session that needs a later release from one that is damaged."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods import METHODS
from workbench.methods.hints import HINT_KINDS
from workbench.methods.result_kinds import RESULT_KINDS


def require_known_names(manifest: Mapping[str, Any], path: Path) -> None:
    for unknown in _unknown_names(manifest):
        raise WorkbenchError(
            f"{path.name} uses {unknown}, which this version does not have. It was probably saved "
            "by a newer one: update Separation Workbench to open it."
        )


def _unknown_names(manifest: Mapping[str, Any]) -> Iterator[str]:
    methods = {method.name: method for method in METHODS}
    parts = manifest["parts"]
    steps = (step for part in parts for step in part.get("steps", ()))
    for row in (row for row in (*parts, *steps) if "method" in row and "plug_in" not in row):
        if (method := methods.get(row["method"])) is None:
            yield f"the method {row['method']!r}"
            continue
        fields = {field.name: field for field in method.parameters.accepted_fields()}
        for name, value in row["parameters"].items():
            if name not in fields:
                yield f"the setting {name!r} of {method.name}"
            elif (choices := fields[name].choices) and value not in choices:
                yield f"the choice {value!r} for the setting {name!r} of {method.name}"
    hints = (part for part in parts if part["type"] == "hint")
    yield from (f"hints of the kind {h['kind']!r}" for h in hints if h["kind"] not in HINT_KINDS)
    kinds = (result["kind"] for result in manifest["results"])
    yield from (f"results of the kind {kind!r}" for kind in kinds if kind not in RESULT_KINDS)
