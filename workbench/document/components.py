"""Splitting a component in two, and merging several into one."""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.document.edits.steps import change_step
from workbench.document.fit import Fit
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.method import Progress

if TYPE_CHECKING:
    from workbench.methods.factorization.result import FactorResult


@dataclass(frozen=True)
class Rearranged:
    """A fit after a split or merge. `origins` is the old component that each new one comes from."""

    step: Step
    fit: Fit
    origins: Sequence[int]


Rearranging = Generator[Progress, None, Rearranged]


def split(step: Step, component: int) -> Rearranging:
    """Refit a component as two different sounds. The new one is the last, in the same source."""
    from workbench.methods.factorization.split_merge import split_component

    fit, factors = _editable(step, [component])
    result = yield from split_component(factors, component)
    return Rearranged(step, replace(fit, result=result), [*range(len(step.owners)), component])


def merge(step: Step, components: Collection[int]) -> Rearranging:
    """Refit components as one, which has the number and the source of the strongest."""
    from workbench.methods.factorization.split_merge import merge_components

    fit, factors = _editable(step, components)
    merged = sorted(set(components), key=lambda k: (-factors.descriptions[k].share, k))
    if len(merged) < 2:
        raise WorkbenchError("Choose at least two components to merge.")
    result = yield from merge_components(factors, merged)
    origins = [k for k in range(len(step.owners)) if k not in merged[1:]]
    return Rearranged(step, replace(fit, result=result), origins)


def with_rearranged(version: Version, change: Rearranged) -> Version:
    """Unchanged if the step has gone, or has got another fit meanwhile."""
    step, origins = version.step(change.step.id), list(change.origins)
    if not isinstance(step, Step) or step.fit is not change.step.fit:
        return version
    spare = max(step.numbers) + 1  # for the second half of a split
    return change_step(
        version,
        step.id,
        fit=change.fit,
        owners=tuple(step.owners[k] for k in origins),
        numbers=tuple(
            spare if k in origins[:i] else step.numbers[k] for i, k in enumerate(origins)
        ),
        locked=frozenset(new for new, old in enumerate(origins) if old in step.locked),
        placed=frozenset(new for new, old in enumerate(origins) if old in step.placed),
    )


def _editable(step: Step, components: Collection[int]) -> tuple[Fit, "FactorResult"]:
    from workbench.methods.factorization.result import FactorResult

    if not (step.method.editable and step.fit and isinstance(step.fit.result, FactorResult)):
        raise WorkbenchError(
            f"The components of {step.method.algorithm} cannot be split or merged."
        )
    if unknown := set(components) - set(range(len(step.owners))):
        raise WorkbenchError(f"The step has no component with the index {min(unknown)}.")
    return step.fit, step.fit.result
