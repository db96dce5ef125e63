"""The window on a virtual desktop of 1920 x 1080, with its sound recorded.

uv run python -m tests.benchmarks.window [launch] [session] [steps] [hour]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests import corpus
from tests.benchmarks.report import report, run_sections
from tests.e2e.desktop import RATE, Speakers, identify, on_desktop, wait
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.edits.sources import solo_only
from workbench.document.io.export import Export
from workbench.document.mixdown import render_tracks
from workbench.document.playback import version_playback
from workbench.document.session.file import open_session, save_session
from workbench.gui.app.application import create_application, show_window

_BETWEEN_CLICKS = 0.5  # seconds


def write_music(path, minutes, rate=44100):
    with soundfile.SoundFile(path, "w", rate, 2, "PCM_16") as file:
        piece = corpus.music(180)
        for start in range(0, minutes * 60 * rate, len(piece)):
            file.write(piece[: minutes * 60 * rate - start])
    return path


def seconds_until(condition):
    began = time.perf_counter()
    while not condition():
        wait(0.005)
    return time.perf_counter() - began


@contextmanager
def window():
    if not QApplication.instance():
        create_application()
    shown = show_window([])
    wait(4)  # as long as a user takes to find a file
    yield shown.context
    shown.shut_down()


@contextmanager
def stalls(clock=time.perf_counter):
    """Collects the times between turns of the window's event loop, in milliseconds."""
    turns, gaps = [clock()], []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: turns.append(clock()))
    timer.start()
    yield gaps
    timer.stop()
    gaps.extend(1000 * np.diff(turns, axis=0))


def is_pictured(context):
    image = context.stage.render_thread.image
    return image is not None and image.pixels[..., :3].max() > 100


def add_step(context, method="nmf", on=None):
    """The seconds until it can be heard. `on` is the id of the source that it takes."""
    context.commands["steps.add"].trigger()
    if on is not None:
        context.app.choose_source(on)
    wait(_BETWEEN_CLICKS)
    context.method_panel.choose_method(method)
    wait(_BETWEEN_CLICKS)
    began = time.perf_counter()
    context.method_panel.run()
    seconds_until(lambda: context.fits.is_idle)
    assert context.app.fitted
    return time.perf_counter() - began


def pan_and_zoom(context):
    """Milliseconds for each frame, painting included."""
    app, frames = context.app, []
    for step in range(120):
        began = time.perf_counter()
        factor = 1.15 if step < 40 else 1 / 1.15
        app.timeline.look_at(
            app.timeline.view.scrolled(0.03)
            if 40 <= step < 80
            else app.timeline.view.zoomed(factor, 0.3)
        )
        QApplication.processEvents()
        frames.append(1000 * (time.perf_counter() - began))
        wait(0.012)
    return f"{np.median(frames):.1f} ms (95%: {np.percentile(frames, 95):.1f})"


def launch():
    times = []
    for _ in range(5):
        began, program = time.perf_counter(), subprocess.Popen([sys.executable, "-m", "workbench"])
        search = ["xdotool", "search", "--onlyvisible", "--name", "Separation Workbench"]
        while subprocess.run(search, capture_output=True).returncode:
            time.sleep(0.01)
        times.append(time.perf_counter() - began)
        program.kill()
        program.wait()
        time.sleep(0.3)
    report("launch to window", f"{np.median(times):.2f} s", "1.5 s")


def session():
    path = write_music(Path(os.environ["WORKBENCH_HOME"], "three.flac"), 3)
    with window() as context:
        app, render_thread = context.app, context.stage.render_thread
        context.file_controller.open([path])
        seconds = seconds_until(
            lambda: app.is_ready and render_thread.is_idle and is_pictured(context)
        )
        report("3 min: open to the whole spectrogram", f"{seconds:.2f} s", "1 s")
        speakers = Speakers()
        context.playback.set_playing(True)
        with stalls() as gaps:
            seconds = add_step(context)
            wait(0.5)
        report("3 min: Run to playable sources, while playing", f"{seconds:.2f} s", "0.7 s")
        report("longest stall during that run", f"{max(gaps):.0f} ms", "40 ms")
        report("a frame of pan or zoom", pan_and_zoom(context), "16 ms")
        context.method_panel.form.editors["iterations"].setValue(600)
        context.method_panel.run()
        report("the same while fitting", pan_and_zoom(context))
        seconds_until(lambda: not context.fits.task)
        context.playback.set_playing(False)
        wait(0.4)
        heard = speakers.stop()
        names = identify(heard, {"mix": app.recording.read(0, len(heard))})[1]
        figure = f"{names.count('wrong')} in {len(names) * 256 / RATE:.0f} s"
        report("wrong blocks in the output while fitting and zooming", figure, "none")
        latencies(context)


def regrouped(version, step):
    """With the strongest component of the step's first source sent to its second."""
    first, second = (source.id for source in version.sources if source.step == step.id)
    return send(version, step.id, step.members(first)[:1], second)


def mix_of(version, frames):
    tracks = render_tracks(version, version.tracks, 0, frames)
    return np.tensordot(list(version.gains().values()), tracks, 1).clip(-1, 1)


def latencies(context, about=""):
    app, version, step = context.app, context.app.version, context.app.step
    solo = solo_only(version, next(s.id for s in version.tracks if s.step == step.id))
    states = {"mix": version, "solo": solo, "regroup": regrouped(solo, step)}
    orders, cpu, speakers = [], [], Speakers()
    context.playback.seek(0)
    context.playback.set_playing(True)
    for name in ["solo", "regroup", "mix"] * 4:
        wait(0.6)
        orders.append((name, speakers.frames))
        began = time.process_time()
        app.edit_version(name, states[name])
        if name == "regroup":
            transport = context.playback._transport
            seconds_until(lambda t=transport: t._sounding is t._wanted)
            cpu.append(1000 * (time.process_time() - began))
    wait(0.6)
    context.playback.set_playing(False)
    heard = speakers.stop()
    began, names = identify(heard, {name: mix_of(v, len(heard)) for name, v in states.items()})
    for kind in ("solo", "regroup"):
        delays = [
            1000 * (began + 256 * names.index(kind, (frame - began) // 256) - frame) / RATE
            for name, frame in orders
            if name == kind
        ]
        figures = f"{np.median(delays):.0f} ms; {max(delays):.0f} ms"
        report(f"{about}{kind} until it is fully heard: median; worst of 4", figures, "200 ms")
    report(f"{about}CPU time from a regrouping until it plays, worst of 4", f"{max(cpu):.0f} ms")


def steps():
    home = Path(os.environ["WORKBENCH_HOME"])
    with window() as context:
        app = context.app

        def add_steps(*methods):
            """Each works on what the last one kept, so that none can be left out in playing."""
            for method in methods:
                add_step(context, method, app.track.id)
                seconds_until(lambda: not app.tasks.running and context.stage.render_thread.is_idle)

        context.file_controller.open([write_music(home / "three.flac", 3)])
        seconds_until(lambda: app.is_ready)
        add_steps("nmf", "declick", "fill-gaps", "nmf")
        latencies(context, "four steps: ")
        began = time.process_time()
        app.edit_version("Regroup", regrouped(app.version, app.version.steps[0]))
        seconds = seconds_until(lambda: context.fits.is_idle)
        figures = f"{seconds:.1f} s; {time.process_time() - began:.1f} s"
        report("a regrouping in the first, until all four are current: time; CPU", figures, "3 s")

        add_steps("denoise", "declick", "nmf", "nmf")
        assert len(app.version.flow.components) == 8
        finish(save_session(app.state, home / "eight.workbench"))
        app.document.mark_saved(app.state, None)
        context.file_controller.open([home / "eight.workbench"])  # so nothing is cached
        seconds_until(lambda: app.document.path)
        speakers = Speakers()
        context.playback.set_playing(True)
        wait(20)
        context.playback.set_playing(False)
        heard = speakers.stop()
        names = identify(heard, {"mix": mix_of(app.version, len(heard))})[1]
        figure = f"{names.count('wrong')} in {len(names) * 256 / RATE:.0f} s"
        report("eight steps, just opened: wrong blocks in the output", figure, "none")
    rendering_from_cold(finish(open_session(home / "eight.workbench")).state.shown)


def rendering_from_cold(version):
    """As playback does, from the middle of the recording."""
    source, cpu = version_playback(version), []
    middle = source.frames // source.block // 2 * source.block
    for start in range(middle, middle + 20 * source.rate, source.block):
        began = time.process_time()
        source.render(start, start + source.block)
        cpu.append(time.process_time() - began)
    shares = np.array(cpu) * source.rate / source.block
    report("eight steps: CPU time to the first sound", f"{1000 * cpu[0]:.0f} ms")
    figures = f"{shares.mean():.2f}; {shares[1:].max():.2f}"
    report("then rendering time over playing time: mean; worst block", figures, "under 1")


def hour():
    path = write_music(Path(os.environ["WORKBENCH_HOME"], "hour.flac"), 60, 48000)
    with window() as context:
        app = context.app
        context.file_controller.open([path])
        first = seconds_until(lambda: is_pictured(context))
        rest = seconds_until(lambda: app.is_ready and context.stage.render_thread.is_idle)
        report("an hour: first picture; all of it", f"{first:.2f} s; {first + rest:.1f} s", "2 s")
        with stalls() as gaps:
            seconds = add_step(context)
            wait(0.5)
        report("an hour: Run; its longest stall", f"{seconds:.1f} s; {max(gaps):.0f} ms", "50 ms")
        report("an hour: a frame of pan or zoom", pan_and_zoom(context), "16 ms")
        task = app.tasks.start("Exporting", Export(app.version, path.parent).steps())
        report("an hour: export", f"{seconds_until(task.isFinished):.1f} s")
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        report("the window's peak memory after all that", f"{memory:.2f} GB", "1.5 GB")


if __name__ == "__main__":
    if "VD_DIR" in os.environ:
        with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
            run_sections(launch, session, steps, hour)
    else:
        command = sys.executable, "-m", "tests.benchmarks.window", *sys.argv[1:]
        sys.exit(on_desktop(*command, screen="1920x1080").returncode)
