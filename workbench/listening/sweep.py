"""Plans the trials of a sweep: several methods, or one method with several values of a setting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.document.edits.steps import Request
from workbench.listening.lineup import MOST_ENTRIES
from workbench.methods.method import Method
from workbench.methods.parameters import Field, Parameters

MOST_RUNS = MOST_ENTRIES - 1
_RANGE = re.compile(r"(\S+?)\s*(?:to|\.\.)\s*(\S+)(?:\s+(?:by|step)\s+(\S+))?")


@dataclass(frozen=True)
class Trial:
    title: str
    request: Request


def request_for(base: Request, method: Method[Any], parameters: Parameters) -> Request:
    """Like the base, but without its hints if the method cannot use them."""
    request = replace(base, method=method, parameters=parameters)
    has_use = method.takes and method.sources == base.method.sources
    return request if has_use else replace(request, hints=(), named=())


def over_methods(base: Request, methods: Sequence[Method[Any]]) -> list[Trial]:
    """The base's method keeps its settings. The others get defaults and its number of sources."""
    trials = []
    for method in methods:
        parameters = base.parameters if method is base.method else method.parameters()
        ours, theirs = base.parameters.values(), parameters.values()
        if ours.get("sources") and "sources" in theirs:
            parameters = method.parameters(**theirs | {"sources": ours["sources"]})
        trials.append(Trial(method.algorithm, request_for(base, method, parameters)))
    return trials


def over_setting(base: Request, field: Field, values: Sequence[Any]) -> list[Trial]:
    return [
        Trial(
            f"{base.method.algorithm}, {field.label.lower()} {field.words(value)}",
            replace(base, parameters=replace(base.parameters, **{field.name: value})),
        )
        for value in values
    ]


def suggested_values(field: Field, now: Any) -> list[Any]:
    """Every choice, or a few numbers around the present one."""
    if field.choices:
        return list(field.choices)
    if isinstance(field.default, bool):
        return [False, True]
    if now > 0 and field.name != "seed":
        spread = [now * factor for factor in (0.25, 0.5, 1, 2)]
    else:
        spread = [now + step for step in ((0, 1, 2, 3) if isinstance(now, int) else (0, 0.1, 1))]
    kind = type(field.default)
    return list(dict.fromkeys(kind(min(max(value, field.low), field.high)) for value in spread))


def parse_values(field: Field, text: str) -> list[Any]:
    """Parse a list such as "5 10 20", or a range such as "5 to 40" or "5 to 40 by 5"."""
    try:
        if ends := _RANGE.fullmatch(text.strip()):
            low, high = (field.checked(_number(end)) for end in ends.groups()[:2])
            step = _number(ends[3]) if ends[3] else (high - low) / 4 or 1
            count = min(int((high - low) / step + 1e-9) + 1, MOST_RUNS + 1)
            whole = isinstance(field.default, int)
            numbers = np.round(low + step * np.arange(count), 0 if whole else 9).tolist()
        else:
            # Between digits a comma is a decimal mark, where the setting has decimals.
            marks = r"[\s;,]+" if isinstance(field.default, int) else r",?[\s;]+|,$"
            numbers = [_number(word) for word in re.split(marks, text.strip()) if word]
    except (ValueError, ArithmeticError):
        numbers = []
    if not numbers:
        raise WorkbenchError("Write values such as 5 10 20, or a range such as 5 to 40 by 5.")
    if len(numbers) > MOST_RUNS:
        raise WorkbenchError(f"A sweep makes at most {MOST_RUNS} alternatives. Give fewer values.")
    return list(dict.fromkeys(field.checked(number) for number in numbers))


def _number(word: str) -> float:
    return float(word.replace(",", "."))
