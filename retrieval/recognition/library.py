"""A library of models, prepared once for any number of images."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath, PurePosixPath
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.errors import ExampleError
from indexer.reading.archive import Skipped
from indexer.reading.page import Box
from indexer.strokes.sheets import Sheets
from retrieval.options import ACCEPTED
from retrieval.query.example import Example
from retrieval.query.example_files import ExampleSource, Named, label_of, page_of_pixels, read_picture
from retrieval.recognition.entries import ModelEntry, make_entry
from retrieval.recognition.inks import views_of
from retrieval.recognition.methods import Ranking
from retrieval.recognition.recognition import best_fit, is_named
from retrieval.recognition.shortlist import GIST, Shortlist
from retrieval.recognition.similarity import Likeness
from retrieval.symbol import judge

#: Scores are given to this many decimals.
DECIMALS = 4


@dataclass(frozen=True)
class Naming:
    """What an image shows."""

    query: str  #: the image's file name
    symbol: str | None  #: the stem of the model's file, or None if no model fits
    score: float  #: of the model that fits best, well enough or not
    model: str | None  #: that model's file within the library; None if nothing could even be fitted
    picture: bytes | None = field(repr=False)  #: that model as a PNG
    doubtful: bool = False  #: it is named, but a search would list the fit only as a near miss


@dataclass(frozen=True)
class Relative:
    """A model that is like an image."""

    query: str
    symbol: str
    rank: int  #: from 1
    score: float  #: from 0 to 1; those of different methods do not compare
    model: str
    picture: bytes = field(repr=False)


class Library:
    """Models that images are compared with. It may be used from several threads at once."""

    def __init__(self, entries: Mapping[str, ModelEntry], skipped: Sequence[Skipped] = ()) -> None:
        if not entries:
            cause = f"; {skipped[0].drawing}: {skipped[0].reason}" if skipped else ""
            raise ExampleError(f"the library has no model that can be used{cause}")
        #: The files of the models, and those that could not be used.
        self.models, self.skipped = list(entries), list(skipped)
        self._entries = list(entries.values())
        gists = [np.frombuffer(entry.gists, GIST) for entry in self._entries]
        self._owners = np.repeat(np.arange(len(gists)), [len(some) for some in gists])
        self._firsts = np.searchsorted(self._owners, np.arange(len(gists)))
        self._shortlist = Shortlist(np.concatenate(gists))
        self._likeness = Likeness(self._entries, self._firsts, self._shortlist, self._example)

    def __len__(self) -> int:
        return len(self.models)

    def _example(self, gist: int) -> tuple[Example, Callable[[Sheets, Array], Array]]:
        symbol, which = self._entries[self._owners[gist]].symbol, int(gist - self._firsts[self._owners[gist]])
        return symbol.examples[which], functools.partial(judge, symbol, which)

    def recognize(self, image: ExampleSource, *, page: int | None = None, box: Box | None = None) -> Naming:
        """Name the symbol in an image, at any angle and size, mirrored or not, or say that no model fits.

        Args:
            image: A path, the bytes of a file, or an array. Among other ink, the symbol is about in the middle.
            page: The page of a file that has several, from 1.
            box: Where on it the symbol is, in the file's own units.
        """
        query, views = PurePath(label_of(image)).name, views_of(read_picture(image, page, box).grey)
        if not views or not (fit := best_fit(views, self._shortlist, self._example)).merit:
            return Naming(query, None, 0.0, None, None)
        model, entry = self.models[self._owners[fit.model]], self._entries[self._owners[fit.model]]
        symbol = PurePosixPath(model).stem if is_named(fit) else None
        doubtful = symbol is not None and fit.score < ACCEPTED
        return Naming(query, symbol, round(fit.score, DECIMALS), model, entry.picture, doubtful)

    def similar(
        self, image: ExampleSource, *, page: int | None = None, box: Box | None = None, **ranking: Any
    ) -> list[Relative]:
        """Return the models that are most like the symbol in an image, the likest first.

        Args:
            image: As for `recognize`, and likewise `page` and `box`.
            top: How many; 10 by default.
            method: "blend" by default. The manual compares it with the others.
            descriptor: What the method "clusters" tells thick parts apart by.
            validity: The index by which it chooses the number of clusters.
        """
        options, label, picture = Ranking(**ranking), label_of(image), read_picture(image, page, box)
        if len(views := views_of(picture.grey)) > 1:
            picture = page_of_pixels(255 - views[0][0])
        scores = self._likeness.to(make_entry(Named(label, picture)).ink, options).clip(0, 1)
        return [
            Relative(
                PurePath(label).name,
                PurePosixPath(self.models[k]).stem,
                rank,
                round(float(scores[k]), DECIMALS),
                self.models[k],
                self._entries[k].picture,
            )
            for rank, k in enumerate(np.argsort(-scores, kind="stable")[: options.top], 1)
        ]
