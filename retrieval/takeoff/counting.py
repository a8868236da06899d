"""Count every symbol of a legend, or of a saved take-off, on every page."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from indexer.errors import UsageError
from retrieval.options import Sameness
from retrieval.results.decisions import Decision, read_decisions, unplaced_warnings
from retrieval.results.hits import Hits
from retrieval.results.originals import ORIGINALS
from retrieval.results.pages import Pages
from retrieval.results.saving import save_file
from retrieval.results.zones import Zone, zone_names
from retrieval.snapshot import Snapshot
from retrieval.takeoff.document import Document, KeptDecision, check_takeoff_path, document_of, new_key, zone_of
from retrieval.takeoff.legend import Area, Legend
from retrieval.takeoff.matches import Matching
from retrieval.takeoff.review import Review, review_matches

#: A place with a lower score is doubtful, be it counted or a near miss, until someone decides it.
SURE = 0.9


def _doubtful(results: Iterable[Hits]) -> int:
    number = 0
    for hits in results:
        decided = {(one.drawing, one.page, one.box) for one in hits.decisions}
        unsure = hits.take(hits.to_arrow()["score"].to_numpy() < SURE)
        number += sum((hit.drawing, hit.page, hit.box) not in decided for hit in unsure)
    return number


def drawing_digests(pages: Pages, drawings: list[str]) -> dict[str, str]:
    """Give what identifies the file of each drawing that the index has."""
    digests = ORIGINALS[pages].digests
    return {drawing: digests[drawing] for drawing in drawings if drawing in digests}


@dataclass(frozen=True)
class Takeoff:
    """The result of a count."""

    hits: list[Hits]  #: of each symbol, in the legend's order; `query` is the symbol's name
    warnings: list[str]
    doubtful: int  #: undecided places, counted or not, of which the matcher is unsure
    zones: list[Zone] = field(repr=False)
    document: Document = field(repr=False)

    @classmethod
    def of(cls, document: Document, review: Review) -> Takeoff:
        """Return a review as users get it."""
        hits = [*review.hits.values()]
        return cls(hits, review.warnings, _doubtful(hits), [*review.zones.values(), *review.legends], document)

    def accepted(self) -> Takeoff:
        """Return what was counted, without the near misses."""
        return replace(self, hits=[hits.accepted() for hits in self.hits])

    def totals(self) -> dict[str, int]:
        """Return the count of each symbol, be it 0."""
        return {hits.query: len(hits.accepted()) for hits in self.hits}

    def rows(self, by_text: bool = False) -> list[dict[str, Any]]:
        """Return `drawing`, `page`, `symbol` and `count` wherever that is not 0. `by_text` adds the nearest word."""
        counts: Counter[tuple[Any, ...]] = Counter()
        for hits in self.accepted().hits:
            texts = hits.labels() if by_text else [""] * len(hits)
            counts.update((*place, hits.query, text) for place, text in zip(hits.places(), texts, strict=True))
        return [
            {"drawing": drawing, "page": page, "symbol": symbol, **({"text": text} if by_text else {}), "count": count}
            for (drawing, page, symbol, text), count in sorted(counts.items())
        ]

    def by_text(self) -> dict[str, dict[str, int]]:
        """Return each symbol's count by nearest word, commonest first."""
        return {hits.query: hits.by_text() for hits in self.hits}

    def by_zone(self) -> dict[str, dict[str, int]]:
        """Return each symbol's count by zone. What is in none counts under ""."""
        return {hits.query: dict(Counter(zone_names(hits.accepted(), self.zones))) for hits in self.hits}

    def review(self, decisions: Iterable[Decision] | str | os.PathLike[str]) -> Takeoff:
        """Apply a reviewer's decisions, or a file of them. Count with `near_misses` to accept those."""
        return (
            self.decide(*read_decisions(decisions))
            if isinstance(decisions, str | os.PathLike)
            else self.decide([*decisions])
        )

    def decide(self, decisions: Sequence[Decision], threshold: float | None = None) -> Takeoff:
        """Apply decisions, and a threshold for every symbol. One that finds no hit is named in `warnings`."""
        document, results, unplaced = self.document.model_copy(deep=True), [], dict.fromkeys(range(len(decisions)))
        for (key, symbol), hits in zip(sorted(document.symbols.items()), self.hits, strict=True):
            own = [at for at, decision in enumerate(decisions) if decision.query in (None, symbol.name)]
            reviewed, numbers = hits.decide([decisions[at] for at in own], threshold)
            results.append(reviewed)
            symbol.threshold = symbol.threshold if threshold is None else threshold
            for at, number in zip(own, numbers, strict=True):
                one = decisions[at]
                if number is not None:
                    unplaced.pop(at, None)
                if number is not None or one.query is not None or len(self.hits) == 1:
                    fields = {name: getattr(one, name) for name in ("drawing", "page", "box", "accepted")}
                    document.decisions[new_key()] = KeptDecision(symbol=key, origin="file", **fields)
        lost = [
            text for at in unplaced for text in unplaced_warnings(decisions[at].query or "any symbol", [decisions[at]])
        ]
        doubtful = self.doubtful - _doubtful(self.hits) + _doubtful(results)
        return Takeoff(results, [*dict.fromkeys([*self.warnings, *lost])], doubtful, self.zones, document)

    def stamped(self) -> Document:
        """Return the document, with its decisions and zones tied to the files of their drawings."""
        document = self.document.model_copy(deep=True)
        named = {one.drawing for one in document.decisions.values()} | {one.drawing for one in document.zones.values()}
        document.stamp(self.hits[0].pages.run(drawing_digests, drawings=[*filter(None, named)]))
        return document

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the take-off with its review as a `.takeoff` file, which stands wherever a legend can."""
        check_takeoff_path(path)
        save_file(path, self.stamped().content())

    def export_warnings(self) -> list[str]:
        """Return what an export warns of."""
        return self.warnings + [f"doubtful places that nobody has decided: {self.doubtful:,}"] * bool(self.doubtful)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Save what was counted as .xlsx, .pdf, .csv, .counts.csv, .json, .coco.json or .parquet, by the name."""
        from retrieval.results.exports.files import save_export

        save_export(self.hits, path, self.zones, self.export_warnings())

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Draw the hits of each symbol as a contact sheet, in PNG or JPEG by the file's name."""
        from retrieval.results.picture import write_contact_sheet

        write_contact_sheet(path, self.hits)


def count(
    snapshot: Snapshot,
    legend: Legend | Document,
    under: str | None = None,
    text: str | None = None,
    near_misses: bool = False,
    strict: bool = False,
    leave_out: Sequence[Area] = (),
    lettering: Sameness | None = None,
    colour: Sameness | None = None,
) -> Takeoff:
    """Count a legend or a take-off. Its symbols compete, and each place goes to the one that fits it best.

    What is given here replaces a take-off's own settings. A `strict` count leaves the doubtful places out.
    """
    document = document_of(snapshot, legend) if isinstance(legend, Legend) else legend.model_copy(deep=True)
    if not document.symbols:
        raise UsageError("there is no symbol to count; give one example or more")
    document.zones |= {new_key(): zone for zone in map(zone_of, leave_out) if not _has(document, zone)}
    document.under, document.text = under or document.under, text or document.text
    for symbol in document.symbols.values():
        symbol.lettering, symbol.colour = lettering or symbol.lettering, colour or symbol.colour
        symbol.threshold = max(symbol.threshold, SURE) if strict else symbol.threshold
    document.check()
    takeoff = Takeoff.of(document, review_matches(snapshot, document, Matching(snapshot, document).to_end()))
    takeoff.warnings[:0] = legend.warnings if isinstance(legend, Legend) else []
    return takeoff if near_misses else takeoff.accepted()


def _has(document: Document, zone: Zone) -> bool:
    return any(replace(own, digest=None) == zone for own in document.zones.values())
