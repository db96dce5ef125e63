"""Each source's score against a mixture's references, kept up to date as components move."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from workbench.core.steps import Steps
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.state import required
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.text import tooltip

if TYPE_CHECKING:
    from workbench.document.scores import Score


def install(context: WindowContext) -> None:
    app, board = context.app, _Scoreboard(context)
    best = context.commands.add(
        "sources.best",
        "Best possible grouping",
        partial(_group_by_references, context),
        help="Group by the references: the most that this factorization allows",
        enabled=lambda: _scorable(app.run) and context.fits.task is None,
    )
    shortcut = action_button(best, wide=True)
    context.sources.footer.insertWidget(0, shortcut)
    app.chosen_changed.connect(board.refresh)  # after the cards have been made
    app.changed.connect(lambda: shortcut.setVisible(_scorable(app.run)))


def _scorable(run: Run | None) -> bool:
    return bool(run and run.recording.references)


def _sound_alike(run: Run | None, other: Run) -> bool:
    return run is not None and run.sounds_like(other) and run.owners == other.owners


class _Scoreboard(QObject):
    """Scoring is never interrupted, because the next score reuses what it has computed."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window)
        self._app, self._cards = context.app, context.sources.cards
        self._task = LatestTask(context.app.tasks, interrupt=False)
        self._task.changed.connect(self.refresh)
        self._scored: Run | None = None
        self._scores: Mapping[int, Score] = {}

    def refresh(self) -> None:
        run = self._app.run
        current = run is not None and _sound_alike(self._scored, run)
        if run and _scorable(run) and not current and not self._task.is_busy:
            self._task.start(_score(run), partial(self._on_done, run), partial(self._fail, run))
        same_run = run and self._scored and run.id == self._scored.id
        for source_id, card in self._cards.items():
            score = self._scores.get(source_id) if same_run else None
            card.remark.setVisible(_scorable(run) and (score is not None or not current))
            card.remark.setEnabled(current)  # an old score greys out until the new one is in
            card.remark.setText("scoring…")
            if score:
                figure = f"{score.si_sdr:.1f}".replace("-", "−")
                card.remark.setText(f"SI-SDR {figure} dB as {score.reference}")
                others = f"SDR {score.sdr:.1f}, SIR {score.sir:.1f}, SAR {score.sar:.1f} dB"
                card.remark.setToolTip(tooltip(f"{others} (BSS Eval v3, {score.variant})"))

    def _on_done(self, run: Run, scores: "Mapping[int, Score]") -> None:
        self._scored, self._scores = run, scores

    def _fail(self, run: Run, error: BaseException) -> None:
        self._app.report(error)
        self._on_done(run, {})


def _score(run: Run) -> "Steps[Mapping[int, Score]]":
    from workbench.document.scores import score_run  # loading scipy would delay the window

    return (yield from score_run(run))


def _group_by_references(context: WindowContext) -> None:
    run = required(context.app.run)

    def steps() -> Steps[Run]:
        from workbench.document.scores import best_grouping

        return (yield from best_grouping(run))

    context.fits.revise("Best possible grouping", run, steps())
