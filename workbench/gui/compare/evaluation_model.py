"""The evaluation on show: running or opening it, and playing its stems."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from workbench.core.steps import Steps, portion
from workbench.document.io.opening import open_recordings
from workbench.evaluation.evaluator import Evaluator
from workbench.evaluation.results import Results, ScoreRow
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import as_steps
from workbench.gui.compare.evaluate_dialog import EvaluationRequest
from workbench.gui.compare.evaluation_plot import save_overall_plot
from workbench.gui.compare.lineup_model import EXCERPT_SECONDS
from workbench.gui.compare.switching_playback import SwitchingPlayback
from workbench.listening.entries import Entry
from workbench.listening.lineup import Lineup, LineupOptions, line_up

_POLL_MS, _POLL_MS_PER_ITEM = 1000, 20  # a long table is slow to fill, so that is done less often


class EvaluationModel(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window)
        self._app, self.playback = context.app, SwitchingPlayback(context)
        self.request: EvaluationRequest | None = None  # the last, which may have been refused
        self.results: Results | None = None
        self.out = Path()  # where the files of `results` are
        self.heard: ScoreRow | None = None
        self.lineup: Lineup | None = None  # of the item and source that were last heard
        self._lined: list[ScoreRow] = []
        self._evaluator: Evaluator | None = None
        self._ended = 0
        self._task = LatestTask(self._app.tasks, "Evaluating")
        self._task.changed.connect(self._poll)
        self._lining_up = LatestTask(self._app.tasks, "Lining up")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)

    @property
    def is_running(self) -> bool:
        return self._task.is_busy

    def start(self, request: EvaluationRequest) -> None:
        def prepare() -> Evaluator:
            folder, methods, out = request.folder, request.methods, request.out
            return Evaluator(folder, methods, out, stoi=request.stoi, overwrite=request.overwrite)

        def run(evaluator: Evaluator) -> None:
            self._show(evaluator.results(), request.out)
            self._evaluator, self._ended = evaluator, 0
            self._task.start(evaluator.steps(), self._announce)
            self._timer.start(max(_POLL_MS, _POLL_MS_PER_ITEM * len(evaluator.jobs)))

        self.request = request
        self._task.start(as_steps(prepare), run)

    def stop(self) -> None:
        self._task.cancel()

    def open(self, out: Path) -> None:
        def show(results: Results) -> None:
            self.request = EvaluationRequest(Path(results.folder), results.given, out)
            self._show(results, out)

        self._task.start(as_steps(lambda: Results.load(out)), show)

    def hear(self, row: ScoreRow) -> None:
        """Within one item and source, it switches in place."""
        assert self.results
        if not row.file:
            self._app.notify(row.missing or "This evaluation has kept no audio.")
            return
        case, rows = (row.item, row.source), (*self.results.references, *self.results.rows)
        rivals = [each for each in rows if (each.item, each.source) == case and each.file]

        def play(lineup: Lineup) -> None:
            self.heard, self.lineup, self._lined = row, lineup, rivals
            self.playback.load(lineup.signals, rivals.index(row))
            self.playback.hear(rivals.index(row))

        if self.lineup and rivals == self._lined:
            self._lining_up.cancel()
            play(self.lineup)
        else:
            self._lining_up.start(_lined_up(self.out, rivals), play)

    def _show(self, results: Results, out: Path) -> None:
        self._lining_up.cancel()
        self.results, self.out, self._evaluator = results, out, None
        self.heard = self.lineup = None
        self.playback.load([])
        self.changed.emit()

    def _poll(self) -> None:
        if not self.is_running:
            self._timer.stop()
        if self._evaluator and self._evaluator.ended != self._ended:
            self._ended = self._evaluator.ended
            self.results = self._evaluator.results()
        self.changed.emit()

    def _announce(self, results: Results) -> None:
        assert self._evaluator
        runs, reused, failed = self._evaluator.counts
        self.results = results
        if results.figures:
            self._app.attempt(lambda: save_overall_plot(results, self.out))
        text = f"Evaluated into {self.out.name}."
        text += f" {reused} of {runs} runs were done before." * bool(reused)
        text += f" {failed} of {runs} runs failed." * bool(failed)
        self._app.notify(text, "warning" if failed else "done")


def _lined_up(out: Path, rows: Sequence[ScoreRow]) -> Steps[Lineup]:
    """The first minute, at equal loudness. The stems are in time already."""
    recordings = yield from portion(open_recordings([out / row.file for row in rows]), 0, 0.6)
    entries = [
        Entry(row.method, each, each, is_truth=not row.figures)
        for row, each in zip(rows, recordings, strict=True)
    ]
    options = LineupOptions((0, EXCERPT_SECONDS), align=False)
    return (yield from portion(line_up(entries, options), 0.6, 1))
