"""Checking what a plug-in returns. Each error says what came, and what should have."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COMPONENTS

_LARGEST = 1e15  # so that products and squares stay within float32


def checked_stems(product: Any, names: Sequence[str], shape: tuple[int, int]) -> list[Floats]:
    """A stem may be mono, as (frames,) or (frames, 1), and then goes to every channel."""
    stems = []
    for name, given in _by_source(product, names, "stem").items():
        stem = _numbers(given, f"The stem {name}")
        if stem.shape not in (shape, shape[:1], (shape[0], 1)):
            raise WorkbenchError(
                f"The stem {name} is {stem.shape}, and must be {shape} like the samples."
            )
        stems.append(np.broadcast_to(stem.reshape(len(stem), -1), shape))
    return stems


def checked_masks(product: Any, names: Sequence[str], shape: tuple[int, ...]) -> Floats:
    masks = []
    for name, given in _by_source(product, names, "mask").items():
        masks.append(_levels(given, f"The mask {name}"))
        if masks[-1].shape != shape:
            raise WorkbenchError(
                f"The mask {name} is {masks[-1].shape}, and must be {shape} like the spectrogram."
            )
    return np.array(masks)


def checked_factors(product: Any, shape: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """W, H and the costs, of which there may be none."""
    if not (isinstance(product, tuple | list) and len(product) in (2, 3)):
        raise WorkbenchError(f"It must return w, h or w, h, costs, not {_described(product)}.")
    w, h = _levels(product[0], "W"), _levels(product[1], "H")
    count = len(h) if h.ndim else 0
    if w.shape != (shape[0], count) or h.shape != (count, shape[1]):
        raise WorkbenchError(
            f"W is {w.shape} and H is {h.shape}. They must be ({shape[0]}, components) and "
            f"(components, {shape[1]})."
        )
    if not 1 <= count <= MAX_COMPONENTS:
        raise WorkbenchError(f"There must be 1 to {MAX_COMPONENTS} components, not {count}.")
    if not (w.any(axis=0) & h.any(axis=1)).any():
        raise WorkbenchError("W H is zero everywhere.")
    costs = _numbers(product[2] if product[2:] else (), "The list of costs", float, np.inf)
    return w, h, costs.ravel()


def _by_source(product: Any, names: Sequence[str], what: str) -> dict[str, Any]:
    if isinstance(product, Mapping) and set(product) == set(names):
        return {name: product[name] for name in names}
    if len(names) == 1 and isinstance(product, np.ndarray) and product.ndim < 3:
        product = [product]
    is_list = isinstance(product, tuple | list) or getattr(product, "ndim", 0) > 1
    if not (is_list and len(product) == len(names)):
        raise WorkbenchError(
            f"It must return a {what} for each of {', '.join(names)}, not {_described(product)}."
        )
    return dict(zip(names, product, strict=True))


def _levels(given: Any, what: str) -> Floats:
    levels = _numbers(given, what)
    if levels.min(initial=0) < 0:
        raise WorkbenchError(f"{what} has negative values.")
    return levels


def _numbers(given: Any, what: str, dtype: type = np.float32, largest: float = _LARGEST) -> Floats:
    """A copy, since the plug-in may go on writing to its own."""
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged lists; tensors on a GPU
        raise WorkbenchError(f"{what} is not an array ({error}).") from error
    if array.dtype.kind not in "biuf":
        raise WorkbenchError(f"{what} must hold real numbers, not {_described(given)}.")
    extremes = np.array([array.min(initial=0), array.max(initial=0)], float)
    if not np.isfinite(extremes).all():
        raise WorkbenchError(f"{what} holds NaN or infinite values.")
    if abs(extremes).max() > largest:
        raise WorkbenchError(f"{what} reaches {abs(extremes).max():.3g}, beyond {largest:g}.")
    return array.astype(dtype)


def _described(product: Any) -> str:
    if isinstance(product, np.ndarray):
        return f"an array {product.shape} of {product.dtype}"
    if isinstance(product, Mapping):
        return f"the keys {', '.join(map(str, product))}"
    if isinstance(product, tuple | list):
        return f"a {type(product).__name__} of {len(product)}"
    return "None" if product is None else type(product).__name__
