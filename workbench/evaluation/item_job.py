"""Evaluating every method on one item. A method that fails does not stop the others."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.core.errors import failure_text
from workbench.core.steps import Steps, portion
from workbench.document.batch.file_job import JobState
from workbench.evaluation.contenders import Contender
from workbench.evaluation.items import Item, ItemAudio, open_item
from workbench.evaluation.results import BASELINES, NOT_RUN, ScoreRow
from workbench.evaluation.scoring import Scored, score_stems
from workbench.evaluation.store import Record, Store
from workbench.listening.formats import REFERENCE

_EXACT_DB = 90


@dataclass(frozen=True)
class EvaluationPlan:
    """What all the items of an evaluation share."""

    release: str  # of the program
    contenders: Sequence[Contender]
    folders: Mapping[str, str]  # by the name of a contender, and of the reference
    out: Path
    keeps_audio: bool
    with_stoi: bool | None


class ItemJob:
    """Other threads may read its progress and its `records`, which are by the method's name."""

    STEMS_WRITTEN = math.inf  # it can be stopped at any point

    def __init__(self, item: Item, folder: str, plan: EvaluationPlan) -> None:
        self._item, self._folder, self._plan = item, folder, plan
        self.state: JobState = "waiting"
        self.fraction = 0.0
        self.messages: list[str] = []
        self.records = {each.name: self._missing(each.name, NOT_RUN) for each in plan.contenders}
        self.references: Sequence[ScoreRow] = ()
        self.reused: list[str] = []
        self.failed: list[str] = []
        self.ended = 0  # how many methods have their record

    def forget(self) -> None:
        """Remove its earlier results."""
        for method in self._plan.folders:
            self._store(method, None).clear()

    def steps(self) -> Steps[JobState]:
        todo = list(self._plan.contenders)
        try:
            fingerprint = yield from portion(self._item.fingerprint(), 0, 0)
            stores = {
                each.name: self._store(each.name, [fingerprint, each.fingerprint]) for each in todo
            }
            for contender in self._plan.contenders:
                if record := stores[contender.name].read():
                    self._end(contender.name, record)
                    self.reused.append(contender.name)
                    todo.remove(contender)
            truth = self._store(REFERENCE, fingerprint)
            copies = truth.read() if self._plan.keeps_audio else Record(())
            self.references = copies.rows if copies else ()
            if copies and not todo:
                return "skipped"
            audio = yield from portion(open_item(self._item), 0, 0.1)
            if not copies:
                rows = [ScoreRow(self._item.name, REFERENCE, source) for source in audio.sources]
                writing = truth.write(Record(rows), audio.sources)
                self.references = (yield from portion(writing, 0.1, 0.1)).rows
        except Exception as error:
            reason = failure_text(error)
            for contender in todo:
                self._fail(contender.name, reason)
            return "failed"
        for index, contender in enumerate(todo):
            low, high = (0.1 + 0.9 * each / len(todo) for each in (index, index + 1))
            try:
                steps = self._evaluate(contender, audio, stores[contender.name])
                self._end(contender.name, (yield from portion(steps, low, high)))
            except Exception as error:
                self._fail(contender.name, failure_text(error))
        return "done"

    def _evaluate(self, contender: Contender, audio: ItemAudio, store: Store) -> Steps[Record]:
        separated = yield from portion(contender.separate(audio), 0, 0.6)
        scoring = score_stems(audio, separated.stems, self._plan.with_stoi)
        outcomes, rows, sounds = (yield from portion(scoring, 0.6, 0.95)), [], {}
        for source in self._item.source_names:
            row = ScoreRow(self._item.name, contender.name, source, seconds=separated.seconds)
            scored = outcomes[source]
            if contender.name in BASELINES and _is_trivial(audio, scored):
                scored = "The mix is this source alone."
            if isinstance(scored, str):
                rows.append(replace(row, missing=scored))
                continue
            stems, sounds[source] = " + ".join(scored.stems), scored.signal
            rows.append(
                replace(row, figures=scored.figures, stems=stems, channels=audio.mix.channels)
            )
        notices = [f"{self._item.name}: {text}" for text in audio.notices]
        notices += [f"{contender.name}, {self._item.name}: {text}" for text in separated.notices]
        return (yield from portion(store.write(Record(rows, notices), sounds), 0.95, 1))

    def _store(self, method: str, depends_on: object) -> Store:
        plan = self._plan
        job = [plan.release, self._item.name, method, plan.with_stoi, depends_on]
        fingerprint = hashlib.sha256(json.dumps(job).encode()).hexdigest()
        return Store(plan.out, plan.folders[method], self._folder, fingerprint, plan.keeps_audio)

    def _end(self, method: str, record: Record) -> None:
        self.records[method] = record
        self.ended += 1

    def _fail(self, method: str, reason: str) -> None:
        self.failed.append(method)
        self._end(method, self._missing(method, reason))

    def _missing(self, method: str, reason: str) -> Record:
        sources = self._item.source_names or [""]
        return Record(
            [ScoreRow(self._item.name, method, source, missing=reason) for source in sources]
        )


def _is_trivial(audio: ItemAudio, scored: Scored | str) -> bool:
    """With nothing to separate a baseline is exact, and its figure would swamp its mean."""
    is_lone = len(audio.sources) == 1
    return is_lone and isinstance(scored, Scored) and scored.figures["si_sdr"] > _EXACT_DB
