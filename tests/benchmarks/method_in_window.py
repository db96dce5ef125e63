"""Opens a file, runs and exports with each method. `tests.benchmarks.methods` starts it."""

import json
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.timing_inputs import BOX, inputs_of
from tests.benchmarks.window import seconds_until, stalls, window
from tests.e2e.desktop import wait
from workbench.api.inputs import request_from
from workbench.document.document import Document
from workbench.document.io.export import Export
from workbench.methods import method_named
from workbench.methods.hints import Box
from workbench.methods.repair.family import REMOVED


def request_for(method, inputs, rate):
    stems, references = (
        inputs.stem and {"a": inputs.stem},
        [inputs.reference] * bool(inputs.reference),
    )
    request = request_from(method, method.parameters(), rate, None, None, stems, (), references)
    return replace(request, hints=(Box(REMOVED, *BOX[0], *BOX[1]),)) if inputs.labels else request


def measure(context, method, inputs):
    app, figures = context.app, {}

    def is_idle():
        return not app.tasks.running and context.stage.render_thread.is_idle

    app.load(Document())
    context.file_controller.open([inputs.audio])
    seconds_until(lambda: app.is_ready and is_idle())
    context.method_panel.choose_method(method)
    request = request_for(method, inputs, app.recording.rate)
    wait(0.2)
    with stalls(lambda: (time.perf_counter(), time.thread_time())) as gaps:
        began = time.perf_counter()
        context.method_panel.add(request)
        seconds_until(lambda: app.fitted or context.fits.is_idle)
        figures["playable"] = time.perf_counter() - began
        if not app.fitted:
            return {}
        seconds_until(lambda: app.fitted.fit.result.is_complete)
        figures["complete"] = time.perf_counter() - began
        wait(0.5)
    figures["stall"], figures["stall_cpu"] = map(max, zip(*gaps, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        task = app.tasks.start("Exporting", Export(app.version, Path(folder)).steps())
        figures["export"] = seconds_until(task.isFinished)
        assert task.completed
    return figures


if __name__ == "__main__":
    folder, seconds, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"], window() as context:
        for name in names:
            figures = measure(context, method_named(name), inputs_of(name, folder, int(seconds)))
            print(json.dumps([name, figures]), flush=True)
