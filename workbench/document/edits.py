"""Changes to a run that need no fit. Each returns the changed run."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from workbench.document.run import Run
from workbench.document.source import Source, new_source
from workbench.methods.method import REST

_LONGEST_NAME = 120


def move(run: Run, components: Collection[int], source_id: int) -> Run:
    owners = tuple(source_id if k in components else old for k, old in enumerate(run.owners))
    if owners == run.owners and run.placed.issuperset(components):
        return run
    return replace(run, owners=owners, placed=run.placed.union(components))


def add_source(run: Run, components: Collection[int] = (), name: str = "") -> Run:
    """The new source is the last."""
    source = new_source(run.sources, name)
    return move(replace(run, sources=(*run.sources, source)), components, source.id)


def remove_source(run: Run, source_id: int) -> Run:
    """Its components go to Rest, and its hints go with it."""
    return replace(
        run,
        sources=tuple(source for source in run.sources if source.id != source_id),
        owners=tuple(REST if owner == source_id else owner for owner in run.owners),
        hints=tuple(hint for hint in run.hints if hint.source != source_id),
        placed=run.placed.difference(run.members(source_id)),
    )


def change_source(run: Run, source_id: int, **changes: Any) -> Run:
    """Set a source's name, colour, gain_db, muted or solo."""
    old = run.source(source_id)
    if "name" in changes:
        changes["name"] = " ".join(changes["name"].split())[:_LONGEST_NAME] or old.name
        changes["stem_name"] = old.stem_name if changes["name"] == old.name else ""
    new = replace(old, **changes)
    if new == old:
        return run
    if source_id == REST:
        return replace(run, rest=new)
    return replace(run, sources=tuple(new if source is old else source for source in run.sources))


def solo_only(run: Run, source_id: int | None) -> Run:
    """Solo one source and no other, or none."""
    for track in (*run.sources, run.rest):
        run = change_source(run, track.id, solo=track.id == source_id)
    return run


def regroup(run: Run, groups: Sequence[int]) -> Run:
    """Put components with equal numbers in `groups` together.

    Each group takes over the source with which it shares most energy, so names and colours stay.
    Locked components stay where they are.
    """
    from workbench.core.grouping.matching import match_groups

    shares = [description.share for description in run.result.descriptions]
    kept = match_groups(groups, run.owners, shares, [source.id for source in run.sources])
    needed = {*kept.values(), *(h.source for h in run.hints), *(run.owners[k] for k in run.locked)}
    sources: list[Source] = [s for s in run.sources if s.id in needed]
    for group in sorted(set(groups) - set(kept)):
        sources.append(new_source(sources))
        kept[group] = sources[-1].id
    owners = tuple(run.owners[k] if k in run.locked else kept[g] for k, g in enumerate(groups))
    return replace(run, sources=tuple(sources), owners=owners, placed=frozenset())


def with_later_edits(fitted: Run, submitted: Run, latest: Run) -> Run:
    """The refitted run, with what the user has changed while it was being fitted."""
    if latest is submitted:
        return fitted
    edited = {
        name: getattr(latest, name)
        for name in ("rest", "notes", "sharpness", "smoothing", "parameters")
    }
    known = {source.id for source in (*submitted.sources, *latest.sources)}
    sources = (*latest.sources, *(source for source in fitted.sources if source.id not in known))
    pairs = zip(latest.numbers, latest.owners, submitted.owners, strict=True)
    moved = {number: owner for number, owner, old in pairs if owner != old}
    ids = {source.id for source in sources}
    owners = (moved.get(*pair) for pair in zip(fitted.numbers, fitted.owners, strict=True))
    placed, locked = (
        frozenset(k for k, n in enumerate(fitted.numbers) if n in {latest.numbers[j] for j in old})
        for old in (latest.placed, latest.locked)
    )
    return replace(
        fitted,
        sources=sources,
        owners=tuple(owner if owner in ids else REST for owner in owners),
        placed=placed,
        locked=locked,
        **edited,
    )
