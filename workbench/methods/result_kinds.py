"""The kinds of result, one to a file."""

from importlib import import_module

from workbench.methods.result import Result

# By their names in session files, and loaded on first use.
RESULT_KINDS = {
    "factors": "factors.FactorResult",
    "matrices": "matrices.MatrixResult",
    "filters": "filters.FilterResult",
    "denoised": "denoised.DenoisedResult",
    "groups": "groups.GroupResult",
    "signed": "signed.SignedResult",
    "repair": "repair.RepairResult",
}


def result_class(kind: str) -> type[Result]:
    module, name = RESULT_KINDS[kind].split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
