"""The names that sources have until the user gives them one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from workbench.core.pitch import note_number
from workbench.document.flow import Flow
from workbench.document.recording import Recording
from workbench.document.source import REST_COLOUR, ROOT, Source
from workbench.document.step import Move, Step
from workbench.methods.result import Description

KEPT, REMOVED, REST = "Cleaned", "Removed", "Rest"  # in the window

_LOW_NOTES, _HIGH_NOTES = 48, 72  # C3 and C5, as MIDI numbers
_DOMINANT = 0.65  # a kind of sound with this share of a source's energy names it alone


def name_key(name: str) -> str:
    """Names with equal keys count as the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def unused(name: str, taken: Iterable[str], separator: str = " ") -> str:
    """The name or, if it is taken, the name with a number from 2."""
    keys = set(map(name_key, taken))
    candidates = (f"{name}{separator}{number}" if number > 1 else name for number in count(1))
    return next(each for each in candidates if name_key(each) not in keys)


def named_sources(
    recording: Recording, steps: Sequence[Step | Move], sources: Sequence[Source], flow: Flow
) -> list[Source]:
    """The sources in the mixer's order, each with a name."""
    first = next((s for s in steps if s.source == ROOT and s.id in flow.inputs), None)
    named, rest = [], []
    taken = [source.name for source in sources]
    for source in sources:
        if source.name:
            named.append(source)
        elif source.id != ROOT:
            wanted = _from_labels(_descriptions(source, steps, flow))
            numbered = source.stem_name.replace("-", " ").capitalize()
            if wanted and unused(wanted, taken) != wanted:
                # With its own number, so that an edit never passes this name to another source.
                wanted += " " + numbered.rpartition(" ")[2]
            taken.append(unused(wanted or numbered, taken))
            named.append(replace(source, name=taken[-1]))
        elif first is None or (isinstance(first, Step) and first.fit is None):
            named.append(replace(source, name=recording.title, stem_name="recording"))
        elif isinstance(first, Step) and first.method.family.cleans:
            named.append(replace(source, name=KEPT, stem_name=first.method.sources[0].lower()))
        else:
            rest.append(replace(source, name=REST, stem_name="rest", colour=REST_COLOUR))
    return named + rest


def _descriptions(source: Source, steps: Sequence[Step | Move], flow: Flow) -> list[Description]:
    """Of the components that the source's own step, or else the last to send it any, sends it."""
    senders = [s for s in steps if source.id in flow.owners.get(s.id, ())]
    step = next((s for s in senders if s.id == source.step), senders[-1] if senders else None)
    if step is None:
        return []
    fit = flow.components[step.id].fit
    described = zip(fit.result.descriptions, flow.owners[step.id], strict=True)
    return [description for description, owner in described if owner == source.id]


def _from_labels(descriptions: Sequence[Description]) -> str:
    """Such as "Low thump", "F♯4" or "Bass notes and noise"."""
    energies: dict[str, float] = defaultdict(float)
    for each in descriptions:
        energies[_kind(each.label) if len(descriptions) > 1 else each.label] += each.share
    kinds = sorted(energies.items(), key=lambda kind: -kind[1])[:2]
    if kinds and kinds[0][1] >= _DOMINANT * sum(energies.values()):
        del kinds[1:]
    name = " and ".join(kind for kind, _ in kinds if kind)
    return name[:1].upper() + name[1:]


def _kind(label: str) -> str:
    if (note := note_number(label)) is None:
        return label
    return "bass notes" if note < _LOW_NOTES else "notes" if note < _HIGH_NOTES else "high notes"
