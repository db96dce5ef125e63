"""Each source's score against a mixture's references, kept up to date as components move."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from workbench.core.steps import Steps
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.state import required
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.text import tooltip
from workbench.methods.method import Takes

if TYPE_CHECKING:
    from workbench.document.scores import Score


def install(context: WindowContext) -> None:
    app, board = context.app, _Scoreboard(context)

    def can_group() -> bool:
        return _scorable(app.version) and app.grouped is not None

    best = context.commands.add(
        "sources.best",
        "Best possible grouping",
        partial(_group_by_references, context),
        help="Group by the references: the most that this factorization allows",
        enabled=lambda: can_group() and context.fits.task is None,
    )
    shortcut = action_button(best, wide=True)
    context.sources.footer.insertWidget(0, shortcut)
    app.chosen_changed.connect(board.refresh)  # after the cards have been made
    app.changed.connect(lambda: shortcut.setVisible(can_group()))


def _scorable(version: Version | None) -> bool:
    """Not where the recording is the sum of stems, since those are no true sources."""
    if not (version and version.recording.references and version.flow.components):
        return False
    return not any(isinstance(s, Step) and Takes.STEMS in s.method.takes for s in version.steps)


def _sound_alike(version: Version | None, other: Version) -> bool:
    return version is not None and version.flow.stems == other.flow.stems


class _Scoreboard(QObject):
    """Scoring is never interrupted, because the next score reuses what it has computed."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window)
        self._app, self._cards = context.app, context.sources.cards
        self._task = LatestTask(context.app.tasks, interrupt=False)
        self._task.changed.connect(self.refresh)
        self._scored: Version | None = None
        self._scores: Mapping[int, Score] = {}

    def refresh(self) -> None:
        version = self._app.version
        current = version is not None and _sound_alike(self._scored, version)
        if version and _scorable(version) and not current and not self._task.is_busy:
            self._task.start(
                _score(version), partial(self._on_done, version), partial(self._fail, version)
            )
        is_same = version and self._scored and version.id == self._scored.id
        for source_id, card in self._cards.items():
            score = self._scores.get(source_id) if is_same else None
            card.remark.setVisible(_scorable(version) and score is not None)
            card.remark.setEnabled(current)  # an old score greys out until the new one is in
            if score:
                figure = f"{score.si_sdr:.1f}".replace("-", "−")
                card.remark.setText(f"SI-SDR {figure} dB as {score.reference}")
                others = f"SDR {score.sdr:.1f}, SIR {score.sir:.1f}, SAR {score.sar:.1f} dB"
                card.remark.setToolTip(tooltip(f"{others} (BSS Eval v3, {score.variant})"))

    def _on_done(self, version: Version, scores: "Mapping[int, Score]") -> None:
        self._scored, self._scores = version, scores

    def _fail(self, version: Version, error: BaseException) -> None:
        self._app.report(error)
        self._on_done(version, {})


def _score(version: Version) -> "Steps[Mapping[int, Score]]":
    from workbench.document.scores import score_version  # loading scipy would delay the window

    return (yield from score_version(version))


def _group_by_references(context: WindowContext) -> None:
    step = required(context.app.grouped)

    def steps() -> Steps[Callable[[Version], Version]]:
        from workbench.document.scores import best_groups, grouped_by_name

        names = yield from best_groups(required(step.fit))
        return lambda version: grouped_by_name(version, step.id, names)

    context.fits.revise("Best possible grouping", steps(), lambda version, edit: edit(version))
