"""Results that are worth keeping, for threads that may all ask at once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

#: A memo keeps this many results, the last used.
MOST_REMEMBERED = 16


class Memo:
    """A bounded cache that makes each result once."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[threading.Lock, list[Any]]] = {}
        self._lock = threading.Lock()

    def remember[Result](self, key: Hashable, make: Callable[[], Result]) -> Result:
        """Return what `make` gives, calling it once for a key however many threads ask."""
        with self._lock:
            making, made = self._results[key] = self._results.pop(key, (threading.Lock(), []))
            if len(self._results) > MOST_REMEMBERED:
                del self._results[next(iter(self._results))]
        with making:
            if not made:
                made.append(make())
            return made[0]
