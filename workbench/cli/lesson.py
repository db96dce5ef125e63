"""List the lessons, or write one's figures and results."""

import argparse
import json
import math
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.lesson_sounds import add_sound_options, with_own_sounds
from workbench.cli.output import report_error, with_progress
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
    parser.add_argument(
        "--video", action="store_true", help="write each animation, with its sound, as MP4 too"
    )
    add_sound_options(parser)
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
    experiments = {key: lesson.experiment(key) for key in lesson.pages}
    experiments = _set_up(with_own_sounds(experiments, options), options)
    suffixes = ["png", *(kind for kind in ("svg", "csv") if getattr(options, kind))]
    paths = {key: [options.out / f"{key}.{suffix}" for suffix in suffixes] for key in lesson.pages}
    videos = {key: options.out / f"{key}.mp4" for key in lesson.pages if options.video}
    summary = options.out / "results.json"
    for path in (summary, *videos.values(), *(path for group in paths.values() for path in group)):
        if path.exists() and not options.overwrite:
            raise WorkbenchError(f"{path} exists. Choose another folder, or add --overwrite.")
    with explained(f"Cannot create {options.out}"):
        options.out.mkdir(parents=True, exist_ok=True)

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QSize
    from PySide6.QtWidgets import QApplication

    from workbench.gui.charts.export import save_figures
    from workbench.gui.charts.style import pixel_font
    from workbench.gui.videos.lesson_movie import LessonMovie, has_movie
    from workbench.gui.videos.movie import painted_at_once, save_movie
    from workbench.gui.widgets import theme

    _application = QApplication.instance() or QApplication(["workbench"])
    theme.apply("light")
    report: dict[str, dict[str, Any]] = {}
    for key, experiment in experiments.items():
        report[key] = {"controls": experiment.values(), "sounds": experiment.sounds_in_use()}
        try:
            output = experiment.result()
        except WorkbenchError as error:  # a sound may suit the other experiments all the same
            report_error(f"{key}: {error}")
            report[key]["error"] = str(error)
            continue
        if output.is_error:
            raise WorkbenchError(output.finding)
        for path in paths[key]:
            save_figures(output.layout, path, QSize(*_PAGE), pixel_font(_TYPE_SIZE))
        print(f"{paths[key][0]}: {output.finding}")
        report[key] |= {"finding": output.finding, **output.results}
        if options.video and has_movie(experiment, output):
            sound = next(iter(output.sounds), None)
            with closing(LessonMovie(lesson.heading(key, experiment), experiment, sound)) as movie:
                print(with_progress(key, save_movie(movie, videos[key], painted_at_once)))
    with explained(f"Cannot write {summary}"), replacing(summary) as file:
        whole = {"lesson": lesson.name, "experiments": _plain(report)}
        file.write(json.dumps(whole, indent=1, ensure_ascii=False).encode(errors="replace"))
    failed = ["error" in each for each in report.values()]
    return any(failed) + all(failed)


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
    return experiments


def _plain(value: Any) -> Any:
    """As JSON can hold it. What is not finite becomes null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
