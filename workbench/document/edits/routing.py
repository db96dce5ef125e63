"""Sending a step's components to sources."""

from collections.abc import Collection, Sequence

from workbench.document.edits.sources import add_source, without_spare_sources
from workbench.document.edits.steps import change_step, fitted_step
from workbench.document.version import Version


def send(version: Version, step_id: int, components: Collection[int], source_id: int) -> Version:
    """To any source of the version. They then count as placed by hand."""
    step = fitted_step(version, step_id)
    owners = tuple(source_id if k in components else old for k, old in enumerate(step.owners))
    return change_step(version, step_id, owners=owners, placed=step.placed.union(components))


def regroup(version: Version, step_id: int, groups: Sequence[int]) -> Version:
    """Put components with equal numbers in `groups` together.

    Each group takes over the source with which it shares most energy, so names and colours stay.
    Locked components stay where they are.
    """
    from workbench.core.grouping.matching import match_groups  # it loads scipy

    step = fitted_step(version, step_id)
    assert step.result
    shares = [description.share for description in step.result.descriptions]
    # Rest stands for components that are in no source, so no group takes it over.
    is_rest = version.source(step.source).is_rest
    own = (source.id for source in version.sources if source.step == step_id)
    candidates = dict.fromkeys([*own, *(o for o in step.owners if o != step.source or not is_rest)])
    sources = match_groups(groups, step.owners, shares, list(candidates))
    for group in sorted(set(groups) - set(sources)):
        version, sources[group] = add_source(version, step=step)
    owners = tuple(step.owners[k] if k in step.locked else sources[g] for k, g in enumerate(groups))
    version = change_step(version, step_id, owners=owners, placed=frozenset())
    return version if step.method.sources else without_spare_sources(version, step_id)
