"""The public names, which `workbench` gives too. See docs/reference/python.md."""

from workbench.api.denoiser import Denoiser
from workbench.api.evaluating import Evaluation, evaluate
from workbench.api.one_call import separate
from workbench.api.plug_ins import factors_method, masks_method, setting, stems_method
from workbench.api.session import Session
from workbench.api.step import Step
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.bss_eval import score

__all__ = [
    "Denoiser",
    "Evaluation",
    "Session",
    "Step",
    "WorkbenchError",
    "evaluate",
    "factors_method",
    "masks_method",
    "score",
    "separate",
    "setting",
    "stems_method",
]
