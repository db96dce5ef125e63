"""Refusing a job at the start if it will not fit in memory."""

from workbench.core.errors import WorkbenchError


def require_memory(size: float, advice: str) -> None:
    """Raise an error unless `size` bytes are free. `advice` says how to make the job smaller."""
    import psutil  # imported here so that listing the methods stays fast

    free = psutil.virtual_memory().available
    if size > free:
        raise WorkbenchError(
            f"This needs about {size / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free. "
            f"{advice}"
        )
