"""Score estimates against references: SDR, SIR, SAR (BSS Eval v3) and SI-SDR, in dB."""

import argparse
import json
from typing import Any

from workbench.cli.options import Files
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError

_FIGURES = {"sdr": "SDR", "sir": "SIR", "sar": "SAR", "si_sdr": "SI-SDR"}


def configure(parser: argparse.ArgumentParser) -> None:
    files: dict[str, Any] = {"nargs": "+", "action": Files, "metavar": "FILE"}
    parser.add_argument("--reference", required=True, help="the true sources", **files)
    parser.add_argument("--estimate", required=True, help="as many stems, in any order", **files)
    parser.add_argument("--json", action="store_true", help="print one object per reference")


def execute(options: argparse.Namespace) -> int:
    from workbench.core.scoring.bss_eval import MOST_REFERENCES, score_signals, variant
    from workbench.core.silence import is_silent
    from workbench.document.io.comparable import comparable
    from workbench.document.io.opening import open_recording

    count, paths = len(options.reference), [*options.reference, *options.estimate]
    if len(options.estimate) != count:
        raise WorkbenchError(
            f"Give as many estimates as references, not {len(options.estimate)} for {count}."
        )
    if count > MOST_REFERENCES:
        raise WorkbenchError(f"At most {MOST_REFERENCES} references can be scored, not {count}.")
    recordings = [with_progress(f"{path.name}: opening", open_recording(path)) for path in paths]
    signals, notices = comparable(list(map(str, paths)), recordings)
    report_notices(notices)
    for path, signal in zip(options.reference, signals, strict=False):
        if is_silent(signal):
            raise WorkbenchError(f"{path} is silent, so nothing can be scored against it.")
    report_notices(notice for recording in recordings for notice in recording.notices)
    scores = with_progress("Scoring", score_signals(signals[:count], signals[count:]))
    rows = [
        {"reference": str(path), "estimate": str(options.estimate[score.estimate])}
        | {name: getattr(score, name) for name in _FIGURES}
        for path, score in zip(options.reference, scores, strict=True)
    ]
    legend = f"In dB. SDR, SIR and SAR are those of BSS Eval v3 ({variant(signals[0].channels)})."
    if options.json:
        report_notices([legend])
    print(json.dumps(rows, indent=1) if options.json else f"{_table(rows)}\n{legend}")
    return 0


def _table(rows: list[dict[str, Any]]) -> str:
    if len(rows) > 1:
        means = {name: sum(row[name] for row in rows) / len(rows) for name in _FIGURES}
        rows = [*rows, {"reference": "mean", "estimate": "", **means}]
    widths = {key: max(len(key), *(len(r[key]) for r in rows)) for key in ("reference", "estimate")}
    heading = [f"{key:{width}}" for key, width in widths.items()]
    lines = [heading + [f"{title:>7}" for title in _FIGURES.values()]]
    for row in rows:
        names = [f"{row[key]:{width}}" for key, width in widths.items()]
        lines.append(names + [f"{row[name]:7.2f}" for name in _FIGURES])
    return "\n".join("  ".join(line) for line in lines)
