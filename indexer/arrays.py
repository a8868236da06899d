"""Names for array types. Shapes, units and the fields of records are in the comments of their users."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Bools = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]
type Ints = NDArray[np.integer[Any]]
type UInt64s = NDArray[np.uint64]
type Float32s = NDArray[np.float32]
type Float64s = NDArray[np.float64]
#: A structured array, and one of its elements as a kernel sees it: the fields are attributes.
type Records = NDArray[np.void]
type Record = Any
