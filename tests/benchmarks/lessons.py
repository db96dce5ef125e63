"""The lessons: how soon they answer, how often sources are located, and dictionary learning.

Times in the window are the process's CPU time, from the user's action to the painted figure.
"""

import os
import time
import warnings
from dataclasses import replace

import numpy as np

from tests.benchmarks.report import report, run_sections
from workbench import core
from workbench.gui.app.workspaces import Workspace

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def _has_data(output):
    curves = output.results.get("curves")
    if not output.results:
        return output.is_error
    return "si_sdr" in output.results or not curves or np.isfinite([*curves.values()]).any()


def window():
    from PySide6.QtCore import QEventLoop, QTimer

    from workbench.gui.app import warmup
    from workbench.gui.app.application import create_application, show_window
    from workbench.lessons import NAMES
    from workbench.lessons.catalogue import lesson_named

    def until(condition):
        loop, timer = QEventLoop(), QTimer(interval=2)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()

    def answered(action, measured=False):
        """Milliseconds to the action's first output, or to the first with something `measured`."""
        began = time.process_time()
        shown.clear()
        action()
        newest = lessons.runner._wanted
        until(lambda: newest in shown and (not measured or _has_data(shown[newest])))
        until(lambda: lessons.output is shown[newest])
        lessons.view.repaint()
        assert not lessons.output.is_error
        return 1000 * (time.process_time() - began)

    def rest():
        lessons.runner.task.cancel()
        until(lambda: not lessons.runner.task.is_busy)

    def open_workspace():
        nonlocal lessons
        lessons = top.context.workspaces.open(Workspace.LESSONS)
        lessons.runner.shown.connect(lambda request, output: shown.update({request: output}))

    create_application()
    shown = {}
    top, lessons, launched = show_window([]), None, time.monotonic()
    top.showNormal()
    top.resize(1280, 720)
    until(lambda: time.monotonic() > launched + 0.2)
    warmup.wait(True)
    while (cpu := time.process_time(), time.sleep(0.3)) and time.process_time() > cpu + 0.005:
        pass
    report("opening the workspace, to its first figure", f"{answered(open_workspace):.0f} ms", 1000)
    firsts, controls = {}, {}
    for page in [(name, key) for name in NAMES for key in lesson_named(name).pages]:
        rest()
        name = "/".join(page)
        firsts[name] = answered(lambda page=page: lessons.open(*page), measured=True)
        if lessons.experiment.animated_control or page[0] == "dictionary-recovery":
            until(lambda: not lessons.runner.task.is_busy)
        for field in lessons.experiment.controls():
            stops = list(field.choices or (False, True))
            value = stops[stops.index(getattr(lessons.experiment, field.name)) - 1]
            rest()
            change = {field.name: value}
            controls[f"{name} {field.name}"] = answered(lambda c=change: lessons.set(**c))
            rest()
            answered(lessons.reset)
    for what, times, target in (("first figures", firsts, 1000), ("controls", controls, 100)):
        late = ", ".join(f"{name} {ms:.0f}" for name, ms in times.items() if ms > target)
        summary = f"median {np.median([*times.values()]):.0f} ms, worst {max(times.values()):.0f}"
        report(f"{len(times)} {what}", f"{summary}; over the target: {late or 'none'}", target)

    from workbench.lessons.experiment import Drag

    answered(lambda: lessons.open("wave-plate"))
    for what, tool, handle, target in (
        ("a source moves", "Move", ("sources", 0), 30),
        ("a microphone moves", "Move", ("microphones", 0), ""),
        ("a wall is drawn", "Wall", None, 200),
    ):
        y = {"sources": 1.3, "microphones": 1.7}[handle[0]] if handle else 2.2
        drags = [Drag(tool, (2 + x, y), (2.1 + x, y), handle) for x in np.arange(0, 1.5, 0.1)]
        times = [answered(lambda t=drag: lessons.view.dragged.emit(t)) for drag in drags]
        report(f"after {what}, median of {len(times)}", f"{np.median(times):.0f} ms", target)
    top.shut_down()


def locating():
    from workbench.core.waves import scenes
    from workbench.core.waves.inversion import peaks
    from workbench.core.waves.plate import COURANT, Plate
    from workbench.core.waves.srp_phat import srp_phat

    def exact(plate, sources, snr, count, steps=512, error=0, told=True, **options):
        hits = np.zeros(2, int)
        for seed in range(1000, 1000 + count):
            scene = scenes.random_scene(plate, sources, 6, seed, next_door=steps > 512)
            true = replace(scene, plate=Plate(plate.free, COURANT / (1 + error / 100)))
            y = true.recording(scenes.noises(sources, steps, seed), snr, seed)
            found = core.locate(y, plate, scene.microphones, sources if told else None, **options)
            steered = peaks(srp_phat(plate, scene.microphones, y), sources)
            hits += [set(cells) == set(scene.sources) for cells in (found.cells, steered)]
        return f"{hits[0]} of {count} (SRP-PHAT {hits[1]})"

    room, two = scenes.odd_room(), scenes.two_rooms(10)
    report("two sources, 20 dB, both exact", exact(room, 2, 20, 500), "98 %")
    report("the same, not told how many", exact(room, 2, 20, 40, told=False))
    for snr in (10, 0):
        report(f"at {snr} dB", exact(room, 2, snr, 40))
    report("assumed speed 2 % too high", exact(room, 2, 20, 40, error=2))
    report("3.3 % too high, searched for", exact(room, 2, 20, 40, error=3.3, search_speed=True))
    report("one source next door, 20 dB", exact(two, 1, 20, 100, 1024), "95 %")
    report("two sources next door, 20 dB", exact(two, 2, 20, 20, 1024))


def convex():
    from workbench.core.waves import scenes
    from workbench.core.waves.inversion import cosparse_steps, peaks, ridge_for
    from workbench.lessons.room_plan import worst_error

    misses, began = [], time.process_time()
    for seed in range(1000, 1010):
        scene = scenes.random_scene(scenes.odd_room(), 2, 6, seed)
        y = scene.recording(scenes.noises(2, 512, seed))
        *_, strengths = cosparse_steps(scene.plate, scene.microphones, y, ridge_for(np.inf))
        misses.append(worst_error(scene, peaks(strengths, 2)))
    exact, near = (sum(metres <= limit for metres in misses) for limit in (0, 0.075))
    seconds = (time.process_time() - began) / 10
    report("convex solver, no noise", f"{exact} of 10 exact, {near} near, {seconds:.1f} s each")


def dictionary():
    from sklearn.decomposition import DictionaryLearning

    from workbench.core.sparse.learning import recovery
    from workbench.core.sparse.planted import planted_atoms, planted_signals

    def timed(learn, kind, seed):
        truth = planted_atoms(kind, 32, seed)
        x, began = planted_signals(truth, 4000, 3, 0.01, seed), time.process_time()
        atoms = learn(x, seed)
        seconds, found = time.process_time() - began, recovery(truth, atoms)
        return seconds, found.error, found.found

    def ours(x, seed):
        return core.learn_dictionary(x, 64, 3, seed=seed).atoms

    def theirs(x, seed):
        settings = {"alpha": 0.2, "max_iter": 40, "fit_algorithm": "cd", "random_state": seed}
        with warnings.catch_warnings(action="ignore"):
            return DictionaryLearning(64, **settings).fit(x.T).components_.T

    timed(ours, "gaussian", 0)
    for kind in ("hadamard-dirac", "gaussian"):
        seconds, errors, found = np.array([timed(ours, kind, n) for n in range(1000, 1050)]).T
        peer = timed(theirs, kind, 1000)
        report(f"{kind}: runs with every atom found", f"{(found == 1).sum()} of 50", "all")
        report("error: median, worst", f"{np.median(errors):.4f}, {errors.max():.4f}", 0.006)
        report("scikit-learn: error, atoms found", f"{peer[1]:.3f}, {peer[2]:.0%}")
        speed = (
            f"{np.median(seconds):.3f} s against {peer[0]:.1f}: {peer[0] / np.median(seconds):.0f}x"
        )
        report("time", speed, "10x")


if __name__ == "__main__":
    run_sections(window, locating, convex, dictionary)
