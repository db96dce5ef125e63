"""All that Python programs may use. `workbench` gives the same names. See docs/python.md."""

from workbench.api.one_call import separate
from workbench.api.session import Session, Step
from workbench.core.errors import WorkbenchError

__all__ = ["Session", "Step", "WorkbenchError", "separate"]
