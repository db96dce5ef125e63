"""The repairs, in the order in which they are best applied."""

from typing import Any

from workbench.methods.method import Method
from workbench.methods.repair.declick import DECLICK
from workbench.methods.repair.declip import DECLIP
from workbench.methods.repair.extend_band import EXTEND_BAND
from workbench.methods.repair.fill_gaps import FILL_GAPS
from workbench.methods.repair.heal import HEAL

__all__ = ["DECLICK", "DECLIP", "EXTEND_BAND", "FILL_GAPS", "HEAL", "REPAIRS"]

REPAIRS: tuple[Method[Any], ...] = (DECLIP, DECLICK, FILL_GAPS, HEAL, EXTEND_BAND)
