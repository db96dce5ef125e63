"""List the lessons, or write one's figures and results."""

import argparse
import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.output import with_progress
from workbench.core.errors import WorkbenchError, explained
from workbench.lessons import NAMES

if TYPE_CHECKING:
    from workbench.lessons.experiment import Experiment

_PAGE = 1200, 640
_TYPE_SIZE = 14
_SWITCHES = {"on": True, "true": True, "off": False, "false": False}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="the lesson; leave out to list them"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write")
    parser.add_argument("--svg", action="store_true", help="write the figures as SVG too")
    parser.add_argument("--csv", action="store_true", help="write the figures' data too")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="CONTROL=VALUE",
        help="move a control, in each experiment that has it; repeatable",
    )
    parser.add_argument("--recording", type=Path, metavar="FILE", help="audio to learn atoms from")
    parser.add_argument("--overwrite", action="store_true", help="replace existing output")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.io.files import replacing
    from workbench.lessons.catalogue import lesson_named

    if options.name is None:
        for name in NAMES:
            print(f"{name:{max(map(len, NAMES))}}  {lesson_named(name).summary}")
        return 0
    lesson = lesson_named(options.name)
    if options.out is None:
        raise WorkbenchError(f"Say where to write {lesson.name}'s figures, with --out DIR.")
    experiments = _set_up({key: lesson.experiment(key) for key in lesson.pages}, options)
    suffixes = ["png", *(kind for kind in ("svg", "csv") if getattr(options, kind))]
    paths = {key: [options.out / f"{key}.{suffix}" for suffix in suffixes] for key in experiments}
    summary = options.out / "results.json"
    for path in (summary, *(path for group in paths.values() for path in group)):
        if path.exists() and not options.overwrite:
            raise WorkbenchError(f"{path} exists. Choose another folder, or add --overwrite.")
    with explained(f"Cannot create {options.out}"):
        options.out.mkdir(parents=True, exist_ok=True)

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QSize
    from PySide6.QtWidgets import QApplication

    from workbench.gui.charts.export import save_figures
    from workbench.gui.charts.style import pixel_font
    from workbench.gui.widgets import theme

    _application = QApplication.instance() or QApplication(["workbench"])
    theme.apply("light")
    report = {}
    for key, experiment in experiments.items():
        output = experiment.result()
        if output.is_error:
            raise WorkbenchError(output.finding)
        for path in paths[key]:
            save_figures(output.layout, path, QSize(*_PAGE), pixel_font(_TYPE_SIZE))
        print(f"{paths[key][0]}: {output.finding}")
        report[key] = {"controls": experiment.values(), "finding": output.finding, **output.results}
    with explained(f"Cannot write {summary}"), replacing(summary) as file:
        whole = {"lesson": lesson.name, "experiments": _plain(report)}
        file.write(json.dumps(whole, indent=1, ensure_ascii=False).encode())
    return 0


def _set_up(
    experiments: dict[str, "Experiment"], options: argparse.Namespace
) -> dict[str, "Experiment"]:
    controls = sorted({name for each in experiments.values() for name in each.values()})
    for setting in options.set:
        name, _, value = setting.partition("=")
        if name not in controls:
            raise WorkbenchError(f"There is no control {name!r}. Try {', '.join(controls)}.")
        value = _SWITCHES.get(value.lower(), value)
        if isinstance(value, str):
            with suppress(ValueError):
                value = float(value)
        for key, each in experiments.items():
            experiments[key] = replace(each, **{name: value}) if name in each.values() else each
    if options.recording:
        from workbench.document.io.opening import open_recording
        from workbench.lessons.audio_atoms import check_recording

        if not any("recording" in each.inputs() for each in experiments.values()):
            raise WorkbenchError(f"{options.name} takes no recording; dictionary-recovery does.")
        recording = with_progress("Reading", open_recording(options.recording))
        check_recording(recording)
        return {
            key: each.with_inputs({"recording": recording}) for key, each in experiments.items()
        }
    return experiments


def _plain(value: Any) -> Any:
    """As JSON can hold it. What is not finite becomes null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
