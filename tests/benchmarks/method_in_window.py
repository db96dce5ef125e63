"""Opens, runs, plays, zooms and exports one file. `tests.benchmarks.methods` starts it."""

import json
import os
import resource
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.window import is_pictured, pan_and_zoom, seconds_until, stalls, window
from tests.e2e.desktop import wait
from workbench.document.io.export import Export


def measure(method, path, folder):
    with window() as context:
        app, figures, failures = context.app, {}, []
        app.noticed.connect(lambda notice: notice.level == "error" and failures.append(notice.text))
        context.file_controller.open([path])
        figures["picture"] = seconds_until(lambda: is_pictured(context))
        seconds_until(lambda: app.is_ready and context.stage.render_thread.is_idle)
        seconds_until(lambda: not app.tasks.running)
        context.method_panel.choose_method(method)
        wait(0.5)
        with stalls() as gaps:
            context.method_panel.run()
            figures["run"] = seconds_until(lambda: app.fitted or failures)
            wait(1)
        figures["stall"] = max(gaps)
        assert not failures, failures
        assert app.fitted.fit.basis.is_whole
        middle = app.recording.seconds / 2
        context.playback.seek(middle)
        context.playback.set_playing(True)
        figures["frame"] = pan_and_zoom(context)
        assert context.playback.seconds > middle + 1
        context.playback.set_playing(False)
        task = app.tasks.start("Exporting", Export(app.version, folder).steps())
        figures["export"] = seconds_until(task.isFinished)
        assert task.completed
    return figures | {"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
        home = Path(os.environ["WORKBENCH_HOME"])
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]), home)))
