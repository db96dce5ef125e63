"""Bringing the manifest of an older session up to the present format, one version at a time."""

from typing import Any

Manifest = dict[str, Any]


def migrated(manifest: Manifest) -> Manifest:
    for version, upgrade in ((1, _from_format_1), (2, _from_format_2)):
        if manifest["version"] <= version:
            upgrade(manifest)
    return manifest


def _from_format_1(manifest: Manifest) -> None:
    manifest.setdefault("waiting", [])


def _from_format_2(manifest: Manifest) -> None:
    for recording in manifest["recordings"]:
        reference = recording.pop("time_reference", None)
        if "path" in recording:
            recording.update(tracks=[1], legacy=True)
        elif "samples" in recording:
            recording["metadata"] = {"time_reference": reference}
