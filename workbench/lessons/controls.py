"""Declares an experiment's controls, as fields of its dataclass. A switch is a bool `parameter`."""

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.methods.parameters import parameter


def slider(default: float, label: str, help: str, stops: Iterable[float], unit: str = "") -> Any:
    """Declare a control that takes one of the values in `stops`."""
    words = {x: f"{x:g} {unit}".strip().replace("inf", "∞") for x in stops}
    return parameter(default, label, help, choices=words, unit=unit)


def choice(default: str, label: str, help: str, choices: Mapping[str, str]) -> Any:
    """Declare a drop-down list. `choices` gives the words for each value."""
    return parameter(default, label, help, choices=choices)


def seed_slider(default: int = 0) -> Any:
    return slider(default, "Seed", "Another seed draws other random numbers.", range(21))
