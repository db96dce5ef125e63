"""Putting a finished fit into its version, which the user may have gone on editing."""

from dataclasses import dataclass
from itertools import count

from workbench.document.edits.routing import regroup
from workbench.document.edits.sources import add_source, without_spare_sources
from workbench.document.edits.steps import change_step, is_called
from workbench.document.fit import Fit
from workbench.document.inheritance import Inheritance
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.method import REST, Outcome


@dataclass(frozen=True)
class Fitted:
    step: Step  # as it was when the fit began
    fit: Fit
    outcome: Outcome
    known: frozenset[int]  # the sources that the method was told of; other ids are its own
    inheritance: Inheritance | None = None  # from the step's last fit, if this one started anew
    is_refit: bool = False  # the step's components have kept their indices


def with_fit(version: Version, fitted: Fitted) -> Version:
    """Unchanged if the step has gone, or has got another fit meanwhile."""
    step = version.step(fitted.step.id)
    if not isinstance(step, Step) or step.fit is not fitted.step.fit:
        return version
    if fitted.fit.result.names:
        return _with_named(version, step, fitted.fit)
    components = fitted.fit.result.components
    if step.method.sources:  # each component is one of the method's own sources
        return change_step(
            version, step.id, fit=fitted.fit, numbers=tuple(range(1, components + 1))
        )
    if fitted.is_refit:
        return _with_refit(version, step, fitted)
    if fitted.inheritance and not fitted.known:
        return _with_matched_components(version, step, fitted, fitted.inheritance)
    version, owners = _routed(version, step, fitted)
    numbers = (
        fitted.inheritance.numbers(step.numbers)
        if fitted.inheritance
        else _numbered(version, fitted.fit, owners)
    )
    version = change_step(
        version,
        step.id,
        fit=fitted.fit,
        owners=owners,
        numbers=numbers,
        locked=frozenset(),
        placed=frozenset(),
    )
    return without_spare_sources(version, step.id)


def _with_named(version: Version, step: Step, fit: Fit) -> Version:
    """Each named stem goes where the last one of its name went, or else to a source of its name."""
    names, old = fit.result.names, step.result.names if step.result else step.method.sources
    sources = {"": step.source} | dict(zip(old, step.owners, strict=True))
    spare = [s for s in version.sources if s.step == step.id and s.id not in step.owners]
    sources = {name: s.id for s in spare for name in names if is_called(s, name)} | sources
    # A recipe brings its sources with it, in their order, and the user may have renamed them.
    renamed = [s.id for s in spare if s.id not in sources.values() and step.fit is None]
    for name in (name for name in names if name not in sources):
        if renamed:
            sources[name] = renamed.pop(0)
        else:
            stem_name = name.lower().replace(" ", "-")
            version, sources[name] = add_source(version, name, stem_name=stem_name, step=step)
    version = change_step(
        version,
        step.id,
        fit=fit,
        owners=tuple(sources[name] for name in names),
        numbers=tuple(range(1, len(names) + 1)),
        placed=frozenset(names.index(old[k]) for k in step.placed if old[k] in names),
    )
    return version if step.method.sources else without_spare_sources(version, step.id)


def _routed(version: Version, step: Step, fitted: Fitted) -> tuple[Version, tuple[int, ...]]:
    """The method's groups go to the sources that the step has made, in order, then to new ones."""
    groups = fitted.outcome.owners
    if not fitted.known and version.keeps_components(step):
        return version, (step.source,) * len(groups)
    sources = {REST: step.source} | {source_id: source_id for source_id in fitted.known}
    spare = [s.id for s in version.sources if s.step == step.id and s.id not in fitted.known]
    for group in sorted(set(groups) - set(sources)):
        if spare and not fitted.is_refit:
            sources[group] = spare.pop(0)
        else:
            name = fitted.outcome.names.get(group, "")
            stem_name = name.lower().replace(" ", "-")
            version, sources[group] = add_source(version, name, stem_name=stem_name, step=step)
    return version, tuple(sources[group] for group in groups)


def _with_refit(version: Version, step: Step, fitted: Fitted) -> Version:
    """Components that the user has moved meanwhile stay where they were put."""
    version, routed = _routed(version, step, fitted)
    pairs = enumerate(zip(step.owners, fitted.step.owners, strict=True))
    # A component whose source is only bypassed must find it again.
    kept = {k: now for k, (now, then) in pairs if now != then or now not in version.flow.present}
    spare, components = count(max(step.numbers) + 1), range(len(routed))
    return change_step(
        version,
        step.id,
        fit=fitted.fit,
        owners=tuple(kept.get(k, routed[k]) for k in components),
        numbers=tuple(
            step.numbers[k] if k < len(step.numbers) else next(spare) for k in components
        ),
        locked=step.locked.intersection(components),
        placed=step.placed.intersection(components),
    )


def _with_matched_components(
    version: Version, step: Step, fitted: Fitted, heirs: Inheritance
) -> Version:
    """Each new component goes where the old one that it is most like went."""
    assert step.fit
    owners = tuple(step.owners[k] for k in heirs.nearest)
    placed = frozenset(new for new, old in heirs.pairs.items() if old in step.placed)
    numbers = heirs.numbers(step.numbers)
    version = change_step(
        version,
        step.id,
        fit=fitted.fit,
        owners=owners,
        numbers=numbers,
        locked=frozenset(),
        placed=placed,
    )
    wanted, before = (fit.basis.parameters.stem_count() for fit in (fitted.fit, step.fit))
    # A few broad components can all be nearest to one source, which would separate nothing.
    has_collapsed = len(set(owners)) == 1 < min(len(set(step.owners)), wanted)
    if wanted != before or has_collapsed:
        return regroup(version, step.id, fitted.outcome.owners)
    return version


def _numbered(version: Version, fit: Fit, owners: tuple[int, ...]) -> tuple[int, ...]:
    """Components are numbered source by source, and within each from the strongest."""
    rank = {source.id: index for index, source in enumerate(version.sources)}
    shares = [description.share for description in fit.result.descriptions]
    order = sorted(range(len(shares)), key=lambda k: (rank.get(owners[k], len(rank)), -shares[k]))
    return tuple(order.index(k) + 1 for k in range(len(order)))
