"""Rewriting the manifest of an older session as the present format would hold it."""

from collections.abc import Callable
from typing import Any

from workbench.document.session.format import VERSION
from workbench.document.session.runs_to_versions import convert_runs

Manifest = dict[str, Any]


def migrate(manifest: Manifest) -> None:
    """Apply, in place, each step from the manifest's version up to VERSION."""
    for version in range(manifest["version"], VERSION):
        _STEP_FROM[version](manifest)
    manifest["version"] = VERSION


def _from_1_to_2(manifest: Manifest) -> None:
    """Hints could not yet wait for a run."""
    manifest.setdefault("waiting", [])


def _from_2_to_3(manifest: Manifest) -> None:
    """Format 2 had the older decoder, `denoise` as a model of `online-plca`, and runs."""
    for recording in manifest["recordings"]:
        reference = recording.pop("time_reference", None)
        if "path" in recording:
            recording.update(tracks=[1], legacy=True)
        elif "samples" in recording:
            recording["metadata"] = {"time_reference": reference}
    for run in manifest["runs"]:
        settings = run["parameters"]
        if run["method"] == "online-plca" and settings["model"] == "speech":
            run["method"] = "denoise"
            run["parameters"] = {name: settings[name] for name in ("reduction", "seed")}
    convert_runs(manifest)


_STEP_FROM: dict[int, Callable[[Manifest], None]] = {1: _from_1_to_2, 2: _from_2_to_3}
