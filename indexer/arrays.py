"""Names for array types. Shapes and units are in the docstrings of their users."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: One element of a structured array, as a kernel sees it: the fields are attributes.
Record: TypeAlias = Any
