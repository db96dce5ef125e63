"""Many files, a few at a time. One that fails does not stop the others."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Protocol

from workbench.audio.encodings import USUAL_SUFFIXES
from workbench.core.errors import WorkbenchError, failure_text
from workbench.core.steps import Steps
from workbench.document.batch.destination import OverwriteGuard
from workbench.document.batch.file_job import BatchOptions, FileJob, JobState
from workbench.document.batch.session_job import SessionJob
from workbench.document.io.export_names import NAME, SOURCE, path_key, require_distinct
from workbench.document.io.files import safe_name

MOST_AT_ONCE = 64


class QueuedJob(Protocol):
    """A job whose progress other threads may read."""

    STEMS_WRITTEN: float  # the fraction from which it is not stopped
    state: JobState
    fraction: float
    messages: list[str]

    def steps(self) -> Steps[JobState]: ...


class Batch:
    """With `as_channels` the files are one recording.

    `subfolders` has the files that were found in folders, each with the one under `options.out`
    that mirrors its own. Those of them that an earlier run of this batch wrote are left out.
    """

    def __init__(
        self,
        files: Sequence[Path],
        options: BatchOptions,
        as_channels: bool = False,
        subfolders: Mapping[Path, Path] | None = None,
    ) -> None:
        subfolders, out = subfolders or {}, options.out.resolve()
        self.jobs = _jobs(files, options, as_channels, subfolders)
        if suspects := {file for file in subfolders if file.resolve().is_relative_to(out)}:
            records = filter(None, (job.earlier_record() for job in self.jobs))
            written = {stem.resolve() for record in records for stem in record.sizes}
            files = [f for f in files if f not in suspects or f.resolve() not in written]
            self.jobs = _jobs(files, options, as_channels, subfolders)
        folders: dict[str, FileJob] = {}
        for job in self.jobs:
            if (first := folders.setdefault(path_key(job.folder), job)) is not job:
                raise WorkbenchError(
                    f"{first.files[0]} and {job.files[0]} would write to the same folder. Rename "
                    "one, or run them separately into different folders."
                )
        expected, pattern = [job.expected_paths() for job in self.jobs], options.settings.pattern
        for paths in expected:
            require_distinct(paths, pattern, SOURCE)
        require_distinct([path for paths in expected for path in paths], pattern, NAME)

    def steps(self, at_once: int = 1) -> Steps[None]:
        """Closing it stops the jobs under way, which leave no stems."""
        return work_through(self.jobs, at_once)

    def summary(self) -> str:
        counts: Counter[str] = Counter(job.state for job in self.jobs)
        states = ("done", "skipped", "failed", "stopped")
        return ", ".join(f"{counts[state]} {state}" for state in states if counts[state]) + "."


def require_at_once(at_once: int) -> None:
    if not 1 <= at_once <= MOST_AT_ONCE:
        raise WorkbenchError(f"--jobs must be from 1 to {MOST_AT_ONCE}, not {at_once}.")


def work_through(jobs: Sequence[QueuedJob], at_once: int) -> Steps[None]:
    """Run the jobs in order, several at a time. Closing it stops them, and waits for that."""
    require_at_once(at_once)
    if at_once > 1:  # threads that load these together can see them half loaded
        import_module("scipy.signal")
        import_module("numba")
    stopped = threading.Event()
    with ThreadPoolExecutor(at_once, thread_name_prefix="batch") as pool:
        pending = {pool.submit(_work, job, stopped) for job in jobs}
        try:
            while pending := wait(pending, timeout=0.05).not_done:
                yield sum(job.fraction for job in jobs) / len(jobs)
        finally:
            stopped.set()


def _jobs(
    files: Sequence[Path], options: BatchOptions, as_channels: bool, subfolders: Mapping[Path, Path]
) -> list[FileJob]:
    kind, own = (SessionJob, ()) if options.request else (FileJob, files)
    guard = OverwriteGuard([*own, *options.recipe.inputs])
    groups = [files] if as_channels else [[file] for file in files]
    places = [options.out / subfolders.get(group[0], "") / group[0].name for group in groups]
    return [
        kind(name, group, place.parent, options, guard)
        for name, group, place in zip(_job_names(places), groups, places, strict=True)
    ]


def _job_names(files: Sequence[Path]) -> list[str]:
    """A file's name less its extension. A proxy such as clip.lrv beside clip.mp4 keeps its own."""
    stems = Counter((file.parent, file.stem.casefold()) for file in files)
    return [
        safe_name(file.name)
        if not file.stem.strip(".")  # which would lead out of the folder
        or (
            stems[file.parent, file.stem.casefold()] > 1
            and file.suffix.lower() not in USUAL_SUFFIXES
        )
        else file.stem
        for file in files
    ]


def _work(job: QueuedJob, stopped: threading.Event) -> None:
    job.state = "running"
    try:
        with closing(job.steps()) as steps:
            # Once the stems are in place the session must follow, or a rerun would refuse them.
            while not stopped.is_set() or job.fraction >= job.STEMS_WRITTEN:
                job.fraction = next(steps)
        job.state = "stopped"
    except StopIteration as end:
        job.state = end.value
    except Exception as error:
        job.messages.append(failure_text(error))
        job.state = "failed"
    job.fraction = 1
