"""Opens, runs, plays, zooms and exports one file. `tests.benchmarks.methods` starts it."""

import json
import os
import resource
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import is_pictured, pan_and_zoom, seconds_until, stalls, window
from tests.e2e.desktop import wait
from workbench.document.export import Export


def measure(method, path, folder):
    with window() as parts:
        studio, figures, failures = parts.studio, {}, []
        studio.tasks.failed.connect(failures.append)
        parts.filing.open([path])
        figures["picture"] = seconds_until(lambda: is_pictured(parts))
        seconds_until(lambda: studio.is_ready and parts.stage.developer.is_idle)
        seconds_until(lambda: not studio.tasks.running)
        parts.method_panel.choose_method(method)
        wait(0.5)
        with stalls() as gaps:
            parts.method_panel.run()
            figures["run"] = seconds_until(lambda: studio.run or failures)
            wait(1)
        figures["stall"] = max(gaps)
        assert not failures, failures
        assert studio.run.is_whole
        middle = studio.input.seconds / 2
        parts.monitor.seek(middle)
        parts.monitor.set_playing(True)
        figures["frame"] = pan_and_zoom(parts)
        assert parts.monitor.seconds > middle + 1
        parts.monitor.set_playing(False)
        task = studio.tasks.start("Exporting", Export(studio.run, folder).steps())
        figures["export"] = seconds_until(task.isFinished)
        assert task.completed
    return figures | {"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
        home = Path(os.environ["WORKBENCH_HOME"])
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]), home)))
