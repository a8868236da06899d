"""What a search may be narrowed by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, get_args

from indexer.errors import UsageError
from indexer.reading.words import plain_text

#: The least score of an accepted hit, and of a near miss.
ACCEPTED, NEAR_MISS = 0.75, 0.3
#: The score of a place that the user accepted, and the most that any other has. A rejected one gets NEAR_MISS.
CONFIRMED, BEST_UNDECIDED = 1.0, 0.9999
#: A hit's angle counts as one of `angles` within this many degrees; scans are a little skew.
ANGLE_SLACK = 5.0
#: A single `scale` stands for this factor either way.
SCALE_SLACK = 1.1

#: Whether something about a hit must be as in the example.
Sameness = Literal["any", "same"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `search` and `spot`."""

    near_misses: bool = False
    top: int | None = None
    min_score: float | None = None
    scale: float | tuple[float, float] | None = None
    angles: Sequence[float] | None = None
    under: str | None = None
    text: str | None = None
    lettering: Sameness = "any"
    colour: Sameness = "any"

    def __post_init__(self) -> None:
        for name in ("lettering", "colour"):
            if getattr(self, name) not in get_args(Sameness):
                raise UsageError(f"{name} must be 'any' or 'same', not {getattr(self, name)!r}")
        if self.top is not None and self.top < 1:
            raise UsageError(f"top must be at least 1, not {self.top}")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise UsageError(f"the least score must be from 0 to 1, not {self.min_score}")
        if self.scale is not None and not (len(self.scales) == 2 and 0 < self.scales[0] <= self.scales[1]):
            raise UsageError(f"scale must be a positive number, or a least and a greatest, not {self.scale}")
        if self.text is not None and len(self.text.split()) != 1:
            raise UsageError(f"text must be a pattern for one word, such as 'S*', not {self.text!r}")
        if self.angles is not None and not (len(self.angles) and all(map(math.isfinite, self.angles))):
            raise UsageError(f"angles must be one or more numbers of degrees, not {self.angles}")

    @property
    def floor(self) -> float:
        """The least score of a hit that is returned."""
        if self.min_score is not None:
            return max(self.min_score, NEAR_MISS)
        return NEAR_MISS if self.near_misses else ACCEPTED

    @property
    def scales(self) -> tuple[float, ...]:
        """The least and the greatest scale."""
        if self.scale is None:
            return 0.0, math.inf
        return (
            tuple(self.scale)
            if isinstance(self.scale, Sequence)
            else (self.scale / SCALE_SLACK, self.scale * SCALE_SLACK)
        )

    @cached_property
    def _folder(self) -> str:
        return "".join(f"{part}/" for part in PurePosixPath(self.under or "").parts)

    def wants(self, word: str) -> bool:
        """Say whether a word is `text`, or matches it as a shell pattern, in any case."""
        word, pattern = (plain_text(some).strip().casefold() for some in (word, self.text or "*"))
        return word == pattern or fnmatchcase(word, pattern)

    def covers(self, drawing: str) -> bool:
        """Say whether a drawing is `under`, or is in that folder."""
        return f"{drawing}/".startswith(self._folder)
