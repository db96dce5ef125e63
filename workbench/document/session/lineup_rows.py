"""The line-up in a session's manifest, both ways. Damage raises one of `DAMAGE`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from workbench.core.signal import Signal
from workbench.document.lineup import Entry, SavedLineup
from workbench.document.mixdown import Remix
from workbench.document.recording import Recording
from workbench.document.session.parts import ManifestRow, PartsReader, require
from workbench.document.version import Version


def lineup_row(
    lineup: SavedLineup, versions: Sequence[Version], reference: Callable[[object], Any]
) -> ManifestRow:
    ids = [version.id for version in versions]

    def row(entry: Entry) -> ManifestRow:
        assert entry.recording
        version, parts = entry.version, [signal for _, signal in entry.recording.references]
        return {
            "name": entry.name,
            "of": reference(entry.recording),
            "part": parts.index(entry.signal) if entry.signal in parts else None,
            "version": version and reference(version),
            "taken_from": ids.index(version.id) if version and version.id in ids else None,
            "source": entry.source_id,
            "is_truth": entry.is_truth,
            "picked": entry.picked_for and entry.picked_for is lineup.entries[0].signal,
        }

    lists = {"entries": list(map(row, lineup.entries)), "truths": list(map(row, lineup.truths))}
    return vars(lineup) | lists


def lineup_from(
    stored: ManifestRow, versions: Sequence[Version], parts: PartsReader
) -> SavedLineup:
    entries: list[Entry] = []

    def entry(row: ManifestRow) -> Entry:
        recording, source = parts.get(row["of"], Recording), row["source"]
        version = row["version"] and parts.get(row["version"], Version)
        if version and row["taken_from"] is not None:
            version = replace(version, id=versions[row["taken_from"]].id)
        signal: Signal = recording if row["part"] is None else recording.references[row["part"]][1]
        if version:
            signal = Remix(version) if source is None else version.stem(source)
        # If it was picked for an earlier reference, any other signal has it picked again.
        picked_for = entries[0].signal if row["picked"] and entries else signal
        return Entry(
            str(row["name"]), signal, recording, version, source, bool(row["is_truth"]),
            None if row["picked"] is None else picked_for,
        )  # fmt: skip

    for row in stored["entries"]:
        entries.append(entry(row))
    start, stop = map(float, stored["span"])
    require(bool(entries) and 0 <= start < stop, "the line-up is empty")
    truths = tuple(map(entry, stored["truths"]))
    return SavedLineup(
        tuple(entries), truths, (start, stop), bool(stored["align"]), bool(stored["match"])
    )
