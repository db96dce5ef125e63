"""Names for the array types used throughout."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Array = NDArray[Any]

Allocate = Callable[[tuple[int, ...], Any], Array]  # like `np.zeros`, but perhaps on disk
