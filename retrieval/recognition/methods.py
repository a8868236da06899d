"""The names of the ways to rank related symbols. Nothing heavy is imported here, for the command line's sake."""

from dataclasses import dataclass
from typing import Literal, get_args

from indexer.errors import UsageError

Descriptor = Literal["zernike", "r-signature", "shape-context", "fourier", "dtw-radon"]
Validity = Literal["dunn", "davies-bouldin", "silhouette", "score-function"]
Method = Literal["blend", "directions", "relations", "clusters", "geometric", Descriptor]


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """The keyword arguments of `similar`."""

    top: int = 10
    method: Method = "blend"
    descriptor: Descriptor = "shape-context"  #: of thick parts, for the method "clusters"
    validity: Validity = "silhouette"  #: chooses the number of their clusters

    def __post_init__(self) -> None:
        if self.top < 1:
            raise UsageError(f"top must be at least 1, not {self.top}")
        for name, choices in (("method", Method), ("descriptor", Descriptor), ("validity", Validity)):
            if getattr(self, name) not in get_args(choices):
                raise UsageError(f"{name} must be one of {', '.join(get_args(choices))}, not {getattr(self, name)!r}")
