"""An evaluation under way: its checks beforehand, its items in parallel, and its files."""

import hashlib
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from workbench.audio.folders import scratch_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.core.threads import THREADS
from workbench.document.batch.queue import require_at_once, work_through
from workbench.document.io.files import distinct_names
from workbench.evaluation.contenders import MethodSpec, contenders_for
from workbench.evaluation.item_job import EvaluationPlan, ItemJob
from workbench.evaluation.items import find_items
from workbench.evaluation.reports import PLOT, REPORTS, write_reports
from workbench.evaluation.results import BASELINES, Results
from workbench.evaluation.store import STEMS_FOLDER
from workbench.listening.formats import EVALUATION_FILE, REFERENCE, is_evaluation


class Evaluator:
    """Runs the methods over a folder. The constructor checks all that it can before any run.

    Without `out`, only the scores are kept, in the cache, so that it can still resume.
    """

    def __init__(
        self,
        folder: Path,
        wanted: Sequence[MethodSpec],
        out: Path | None = None,
        *,
        jobs: int | None = None,
        stoi: bool | None = None,
        audio: bool = True,
        overwrite: bool = False,
    ) -> None:
        self.folder, self.out, self._at_once = folder, out, THREADS if jobs is None else jobs
        require_at_once(self._at_once)
        if is_evaluation(folder):
            raise WorkbenchError(f"{folder} holds an evaluation's results, not its items.")
        items, self._notices = find_items(folder)
        contenders = contenders_for(wanted, self._notices.extend)
        self._given = tuple(os.fspath(each) for each in wanted if not callable(each))
        if out:
            paths = [file.path for item in items for file in item.files]
            _check_destination(out, folder, [*paths, *(p for c in contenders for p in c.inputs)])
            if not (overwrite or is_evaluation(out)):
                _refuse_other_files(out)
        names = [REFERENCE, *(contender.name for contender in contenders)]
        folders = dict(zip(names, distinct_names(names), strict=True))
        self._results_folder = out or _cache_for(folder)
        release, keeps_audio = version("separation-workbench"), bool(out and audio)
        plan = EvaluationPlan(release, contenders, folders, self._results_folder, keeps_audio, stoi)
        self._overwrite = overwrite
        subfolders = distinct_names(item.name for item in items)
        self.jobs = [ItemJob(*each, plan) for each in zip(items, subfolders, strict=True)]
        self._methods = [each.name for each in contenders if each.name not in BASELINES]

    @property
    def ended(self) -> int:
        """How many runs have ended. It rises whenever there are new results."""
        return sum(job.ended for job in self.jobs)

    @property
    def counts(self) -> tuple[int, int, int]:
        """Of the methods' runs: all, those reused from before, and those that failed."""
        reused = sum(name in self._methods for job in self.jobs for name in job.reused)
        failed = sum(name in self._methods for job in self.jobs for name in job.failed)
        return len(self.jobs) * len(self._methods), reused, failed

    def results(self) -> Results:
        """The results so far. Any thread may call it."""
        records = [record for job in self.jobs for record in job.records.values()]
        notices = [*self._notices, *(text for record in records for text in record.notices)]
        return Results(
            str(self.folder.resolve()),
            self._given,
            tuple(row for record in records for row in record.rows),
            tuple(row for job in self.jobs for row in job.references),
            tuple(dict.fromkeys(notices)),
        )

    def steps(self) -> Steps[Results]:
        """If it is stopped, the files say what has been done so far."""
        with explained(f"Cannot write to {self._results_folder}"):
            self._results_folder.mkdir(parents=True, exist_ok=True)
            for name in (PLOT, *REPORTS):  # after a crash, old ones would pass for the new
                (self._results_folder / name).unlink(missing_ok=True)
            for job in self.jobs if self._overwrite else ():  # all now, in case it is stopped
                job.forget()
                yield 0.0
        self.results().save(self._results_folder)
        try:
            yield from work_through(self.jobs, self._at_once)
        finally:
            results = self.results()
            if self.out:
                results.save(self.out)
                write_reports(results, self.out)
        return results


def _check_destination(out: Path, folder: Path, inputs: Sequence[Path]) -> None:
    stems = (out / STEMS_FOLDER).resolve()
    if out.resolve() == folder.resolve() or any(p.resolve().is_relative_to(stems) for p in inputs):
        raise WorkbenchError(
            f"Writing to {out} would mix the results with the inputs. Choose another folder."
        )


def _refuse_other_files(out: Path) -> None:
    for name in (EVALUATION_FILE, STEMS_FOLDER, PLOT, *REPORTS):
        if os.path.lexists(out / name):
            raise WorkbenchError(
                f"{out / name} exists, and is not from an evaluation. Choose another folder."
            )


def _cache_for(folder: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()
    return scratch_folder() / "workbench-evaluations" / digest[:16]
