"""The decorators that compile hot loops with numba and cache them on disk.

numba only notices a change in a kernel's own file, although callees and constants from other files
are compiled into it. So each module gets a cache folder named after everything that it imports.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import IndexDataCacheFile
from numba.extending import intrinsic

from indexer.cache_files import is_whole, writing_whole
from indexer.cache_folder import cache_folder, source_digest

# Everything but the assumption that there are no infinities, which some kernels use as "none yet".
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _CheckedFiles(IndexDataCacheFile):
    """numba's files of one kernel. It would run whatever they hold; here a damaged one is a miss."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))  # a list that was made anew may name the file of another signature

    def load(self, key: Any) -> Any:
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if is_whole(Path(self._index_path)) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if is_whole(Path(self._data_path(name))) else None

    def _open_for_write(self, filepath: str) -> Any:
        return writing_whole(Path(filepath))


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_folder() / "kernels" / source_digest(function.__module__))
    try:
        jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH, **options)
        compiled = jit(function)
        compiled._cache._cache_file.__class__ = _CheckedFiles
        return cast(Function, compiled)
    finally:
        config.CACHE_DIR = usual


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that may create arrays."""
    return _compile(function, _nrt=True)


def leaf[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that neither creates nor returns an array, not even a slice inside a tuple.

    It counts no references, which inner loops would feel; an array that it returned would be freed twice.
    """
    return _compile(function, _nrt=False)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small `leaf` into each of its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def _count_bits(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _c, builder, _s, words: builder.ctpop(words[0])


def _zeros_from(end: str) -> Any:
    def count_zeros(_context: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, words: Any) -> Any:
            return getattr(builder, end)(words[0], context.get_constant(numba.boolean, False))

        return numba.int64(numba.uint64), emit

    return intrinsic(count_zeros)


#: For kernels, on a 64-bit word: its set bits, and the zeros below the lowest and above the highest of them.
count_bits: Callable[[Any], int] = intrinsic(_count_bits)
lowest_bit: Callable[[Any], int] = _zeros_from("cttz")
leading_zeros: Callable[[Any], int] = _zeros_from("ctlz")


def _choose(_context: Any, condition: Any, one: Any, other: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return one(numba.boolean, one, one), emit


#: For kernels: `one if condition else other` without a branch, for conditions that no processor can predict.
choose: Callable[[Any, Any, Any], Any] = intrinsic(_choose)
