"""Up to format 2 a session held runs, each with sources of its own. They become versions.

A run's version has the steps of the earlier runs whose sound it was fitted on, as they were then.
Their other sources are muted, so that it plays what the run played.
"""

import re
from copy import deepcopy
from typing import Any

from workbench.document.source import PALETTE, ROOT
from workbench.document.source_names import REMOVED, unused

_OldRow = dict[str, Any]

_REST = -1
# The names that each cleaning method gave its two sources.
_CLEANING = {
    **dict.fromkeys(("denoise", "online-plca", "plca"), ("Target", "Noise")),
    **dict.fromkeys(("declip", "declick", "fill-gaps", "extend-band"), ("Restored", "Removed")),
}


def convert_runs(manifest: _OldRow) -> None:
    """Replace `runs`, `waiting` and `history` by `parts` and `versions`."""
    converter = _RunConverter(manifest["recordings"])
    runs, waiting, history = (manifest.pop(key) for key in ("runs", "waiting", "history"))
    for run in runs:
        converter.add_run(run)
    shown = None if manifest["current"] is None else history[manifest["current"]]

    def runs_on(entry: _OldRow) -> list[_OldRow]:
        return [each for each in history if "run" in each and runs[each["run"]]["input"] == entry]

    def entry_of(signal: _OldRow) -> _OldRow:
        return history[runs[signal["run"]]["entry"]] if "run" in signal else signal

    hinted = [entry_of(row["input"]) for row in waiting]
    # A recording stays as a version without steps only if no run stands for it.
    entries = [e for e in history if "run" in e or e in hinted or not runs_on(e)]
    manifest["versions"] = [
        converter.version(entry, [row for row in waiting if entry_of(row["input"]) == entry])
        for entry in entries
    ]
    if shown and "recording" in shown:
        shown = (runs_on(shown) or [shown])[-1]
    manifest |= {
        "parts": converter.parts,
        "export": None,
        "current": shown and entries.index(shown),
    }


class _RunConverter:
    def __init__(self, recordings: list[_OldRow]) -> None:
        self._recordings = recordings
        self.parts: list[_OldRow] = []
        # For each run: the index of its version, and the version's id for each of its sources.
        self._runs: list[tuple[int, dict[int, int]]] = []

    def _add(self, row: _OldRow) -> _OldRow:
        self.parts.append(row)
        return {"part": len(self.parts) - 1}

    def _audio(self, signal: _OldRow) -> _OldRow:
        if "run" not in signal:
            return signal
        part, ids = self._runs[signal["run"]]
        return {"part": part, "source": ids[signal["source"]]}

    def _hint(self, hint: _OldRow, ids: dict[int, int]) -> _OldRow:
        row = hint | {"type": "hint", "source": ids.get(hint["source"], hint["source"])}
        return self._add(
            row | ({"signal": self._audio(hint["signal"])} if "signal" in hint else {})
        )

    def _copy_of(self, signal: _OldRow) -> _OldRow:
        """The version that has this audio."""
        if "run" in signal:
            return deepcopy(self.parts[self._runs[signal["run"]][0]])
        root = {"id": ROOT, "name": "", "colour": PALETTE[0], "stem_name": "", "step": None}
        root |= {"gain_db": 0, "muted": False, "solo": False, "gain_spans": []}
        empty: _OldRow = {"name": "", "notes": "", "steps": [], "pending": []}
        return {"type": "version", "of": signal, "sources": [root], **empty}

    def version(self, entry: _OldRow, waiting: list[_OldRow]) -> _OldRow:
        pending = [
            (self._audio(row["input"]).get("source", ROOT), self._hint(hint, {}))
            for row in waiting
            for hint in row["hints"]
        ]
        return self._add(self._copy_of(entry) | {"pending": pending})

    def add_run(self, run: _OldRow) -> None:
        version, audio = self._copy_of(run["input"]), self._audio(run["input"])
        step_id, taken, cleans = (
            len(self._runs),
            audio.get("source", ROOT),
            run["method"] in _CLEANING,
        )
        ids = _add_sources(version["sources"], run, step_id, taken)
        settings = {key: run[key] for key in ("method", "parameters", "span")}
        hints = [self._hint(hint, {} if cleans else ids) for hint in run["hints"]]
        settings |= {"source": taken, "channels": [], "hints": hints}
        outcome = {key: run[key] for key in ("result", "notices", "seconds")}
        step = {key: run[key] for key in ("numbers", "locked", "placed", "sharpness", "smoothing")}
        step |= settings | {"id": step_id, "bypassed": False}
        step["fit"] = self._add({"type": "fit", "input": audio, **settings, **outcome})
        step["owners"] = [ids[owner] for owner in run["owners"]]
        if run["span"] == [0, self._recordings[version["of"]["recording"]]["frames"]]:
            step["span"] = None
        version |= {"steps": [*version["steps"], step], "notes": run["notes"]}
        self._runs.append((self._add(version)["part"], ids))


def _add_sources(sources: list[_OldRow], run: _OldRow, step_id: int, taken: int) -> dict[int, int]:
    """Returns the version's id for each of the run's."""
    fixed = _CLEANING.get(run["method"], ())
    stays = run["owners"][0] if fixed else _REST  # the source that had all outside the span
    ids, kept = {}, next(source for source in sources if source["id"] == taken)
    for source in sources:
        source.update(muted=True, solo=False)
    for old in (*run["sources"], run["rest"]):
        name = old["name"]
        is_automatic = name in fixed or bool(re.fullmatch(r"Rest|Other|(Source|Other) \d+", name))
        mixer = {key: old[key] for key in ("gain_db", "muted", "solo")}
        if old["id"] == stays:
            ids[stays] = taken
            kept |= mixer | ({} if is_automatic else {"name": name, "stem_name": ""})
            kept |= {"colour": old["colour"]} if fixed or not is_automatic else {}
        elif old["id"] != _REST or _REST in run["owners"]:
            ids[old["id"]] = max(source["id"] for source in sources) + 1
            new = {"id": ids[old["id"]], "colour": old["colour"], "step": step_id, "gain_spans": []}
            new |= mixer | _names(name, is_automatic, name in fixed[1:], sources)
            sources.insert(len(sources) if fixed else sources.index(kept), new)
    return ids


def _names(name: str, is_automatic: bool, is_removed: bool, sources: list[_OldRow]) -> _OldRow:
    if not is_automatic:
        return {"name": name, "stem_name": ""}
    stem_name, stem_names = name.lower().replace(" ", "-"), [s["stem_name"] for s in sources]
    if name.startswith("Source"):
        return {
            "name": "",
            "stem_name": unused("source", [*stem_names, "source"], "-")
            if stem_name in stem_names
            else stem_name,
        }
    shown = unused(REMOVED if is_removed else name, (source["name"] for source in sources))
    return {"name": shown, "stem_name": unused(stem_name, stem_names, "-")}
