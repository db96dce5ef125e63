"""Versions of several steps: their sum, their speed and their memory.

    uv run python -m tests.benchmarks.steps [sums] [eight] [regrouping] [hour]

Run `hour` alone, since it reads the process's peak memory. It needs 8 GB of disk.
"""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.report import report, run_sections
from tests.benchmarks.timing_inputs import damaged, written
from tests.document.test_steps import random_edit, sum_error
from tests.scenes import RATE, recording_of, reopened, tones, updated, whole, with_step
from workbench import separate
from workbench.core import WorkbenchError
from workbench.core.steps import finish
from workbench.document.edits.routing import send
from workbench.document.edits.steps import remove_step
from workbench.document.fitting import fit_step
from workbench.document.flow import Status
from workbench.document.io.export import Export
from workbench.document.io.opening import open_recording
from workbench.document.landing import with_fit
from workbench.document.playback import version_playback
from workbench.document.version import Version

# Each step's method, and the source that it takes.
FOUR = ("nmf", None), ("declick", "source-1"), ("nmf", "source-1"), ("nmf", "source-2")
EIGHT = (("declip", None), ("declick", None), ("fill-gaps", None), ("denoise", None), *FOUR)


def timed(job):
    """(wall, CPU) in seconds."""
    began = np.array([time.perf_counter(), time.process_time()])
    job()
    return [time.perf_counter(), time.process_time()] - began


def text(times):
    return f"{times[0]:.2f} s ({times[1]:.2f} s of CPU)"


def music(folder, seconds, rate=44100):
    return finish(open_recording(written(damaged, folder, seconds, rate)))


def chain(recording, steps):
    version = Version(recording)
    for method, source in steps:
        version = with_step(version, method, on=source)
    return version


def export(version, span=None):
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: finish(Export(version, Path(folder), span=span).steps()))


def sums():
    errors = {False: [], True: []}  # by whether a step is out of date
    for seed in range(100, 106):
        rng = np.random.default_rng(seed)
        version = Version(recording_of(tones(1).sum(axis=0) + rng.normal(0, 0.01, (RATE, 2))))
        for _ in range(100):
            if (step := version.next_to_fit) and rng.random() < 0.7:
                try:
                    version = with_fit(version, finish(fit_step(version, step)))
                except WorkbenchError:  # such as on a source that is silent there
                    version = remove_step(version, step.id)
            else:
                version = random_edit(version, rng)
            errors[Status.STALE in version.flow.statuses.values()].append(sum_error(version))
    for is_stale, found in errors.items():
        what = f"the sum in {len(found)} states {'with' if is_stale else 'without'} a stale step"
        report(what, f"{max(found):.0f} dB at worst", "-100 dB")


def eight(seconds=180):
    """Reopening a session empties its caches."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recording = music(folder, seconds)
        version, methods = chain(recording, EIGHT), [method for method, _ in EIGHT]
        singles = {method: with_step(recording, method) for method in dict.fromkeys(methods)}
        alone = {method: export(reopened(each, folder)) for method, each in singles.items()}
        apart, together = sum(map(alone.get, methods)), export(reopened(version, folder))
        report("exporting each of the eight steps alone, in all", text(apart))
        report(f"exporting the {len(version.tracks)} sources of all eight", text(together))
        report("their ratio", "{:.2f} ({:.2f} of CPU)".format(*together / apart), "1.5")

        source = version_playback(reopened(version, folder))
        starts = range(0, source.frames, source.block)
        blocks = np.array([timed(lambda s=s: source.render(s, s + source.block)) for s in starts])
        report(f"rendering {seconds} s for playback", text(blocks.sum(axis=0)), f"{seconds} s")
        lasts = f"{source.block / source.rate:.2f} s"
        report("its slowest block", text(blocks.max(axis=0)), lasts)


def regrouping(seconds=180):
    with tempfile.TemporaryDirectory() as folder:
        version = chain(music(Path(folder), seconds), FOUR)
    first, last = version.steps[0], version.steps[-1]
    other = next(owner for owner in last.owners if owner != last.owners[0])

    def hear():
        source = version_playback(send(version, last.id, [0], other))
        source.render(source.block, 2 * source.block)

    report("regrouping in the last step, until a block is rendered", text(timed(hear)), "0.2 s")
    one, two = dict.fromkeys(first.owners)
    edits = [send(version, first.id, [k], two) for k in first.members(one)[:2]]
    assert all(edit.status(step) is Status.STALE for edit in edits for step in edit.steps[1:])
    times = np.mean([timed(lambda edit=edit: updated(edit)) for edit in edits], axis=0)
    report("regrouping in the first, until all four are current", text(times), "3 s")
    samples = whole(version.recording)
    report("for scale, `separate` with `nmf`", text(timed(lambda: separate(samples, 44100))))


def hour(seconds=3600):
    with tempfile.TemporaryDirectory() as folder:
        recording, versions = music(Path(folder), seconds, 48000), []
        report("fitting four steps", text(timed(lambda: versions.append(chain(recording, FOUR)))))
        last = recording.frames * 11 // 12, recording.frames
        report("exporting its last twelfth", text(export(versions[0], last)))
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    report("peak memory", f"{peak_bytes / 1e9:.2f} GB", "1.5 GB")


if __name__ == "__main__":
    run_sections(sums, eight, regrouping, hour)
