"""The repairs, in the order in which they are best applied."""

from typing import Any

from workbench.methods.declick import DECLICK
from workbench.methods.declip import DECLIP
from workbench.methods.extend_band import EXTEND_BAND
from workbench.methods.fill_gaps import FILL_GAPS
from workbench.methods.heal import HEAL
from workbench.methods.method import Method

__all__ = ["DECLICK", "DECLIP", "EXTEND_BAND", "FILL_GAPS", "HEAL", "REPAIRS"]

REPAIRS: tuple[Method[Any], ...] = (DECLIP, DECLICK, FILL_GAPS, HEAL, EXTEND_BAND)
