"""Splitting a component in two, and merging several into one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.document.fitting import Fitting
from workbench.document.run import Run
from workbench.methods.result import Result

if TYPE_CHECKING:
    from workbench.methods.factorization.result import FactorResult


def split(run: Run, component: int) -> Fitting:
    """Refit a component as two different sounds. The new one is the last, in the same source."""
    from workbench.methods.factorization.split_merge import split_component

    result = yield from split_component(_editable(run, [component]), component)
    run = _rearranged(run, result, [*range(len(run.owners)), component])
    return replace(run, numbers=(*run.numbers[:-1], max(run.numbers) + 1))


def merge(run: Run, components: Collection[int]) -> Fitting:
    """Refit components as one, which has the number and the source of the strongest."""
    from workbench.methods.factorization.split_merge import merge_components

    factors, descriptions = _editable(run, components), run.result.descriptions
    merged = sorted(set(components), key=lambda k: (-descriptions[k].share, k))
    if len(merged) < 2:
        raise WorkbenchError("Choose at least two components to merge.")
    result = yield from merge_components(factors, merged)
    return _rearranged(run, result, [k for k in range(len(run.owners)) if k not in merged[1:]])


def _editable(run: Run, components: Collection[int]) -> "FactorResult":
    from workbench.methods.factorization.result import FactorResult

    if not (run.method.editable and isinstance(run.result, FactorResult)):
        raise WorkbenchError(f"The components of {run.method.algorithm} cannot be split or merged.")
    if strangers := set(components) - set(range(len(run.owners))):
        raise WorkbenchError(f"The run has no component with the index {min(strangers)}.")
    return run.result


def _rearranged(run: Run, result: Result, origins: Sequence[int]) -> Run:
    """Each of the result's components takes after the earlier one that is its origin."""
    return replace(
        run,
        result=result,
        owners=tuple(run.owners[k] for k in origins),
        numbers=tuple(run.numbers[k] for k in origins),
        locked=frozenset(new for new, old in enumerate(origins) if old in run.locked),
        placed=frozenset(new for new, old in enumerate(origins) if old in run.placed),
    )
