"""What every export says besides its hits: the commit, the warnings, and what was decided by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

from retrieval.results.decisions import Decision
from retrieval.results.hit_table import HitTable


@dataclass(frozen=True)
class Notes:
    """How a count came about."""

    commit: int | None
    warnings: list[str]
    decisions: list[Decision]  #: those that took effect; `query` is the symbol

    def summary(self) -> list[str]:
        """Return the notes as sentences, with the decisions only counted."""
        accepted = sum(decision.accepted for decision in self.decisions)
        return [
            "Counted without an index." if self.commit is None else f"Counted on commit {self.commit} of the index.",
            f"By hand: {accepted:,} accepted or added, {len(self.decisions) - accepted:,} rejected.",
            *(f"Warning: {warning}" for warning in self.warnings),
        ]

    def text(self) -> bytes:
        """Return the notes as a text file, with a line for each decision."""
        lines = self.summary() + [
            f"{'Accepted' if one.accepted else 'Rejected'} by hand: {one.query} at "
            f"{','.join(map(str, one.box))} on page {one.page} of {one.drawing}"
            for one in self.decisions
        ]
        return "".join(f"{' '.join(line.split())}\n" for line in lines).encode(errors="replace")


def notes_on(results: Sequence[HitTable], warnings: Sequence[str] = ()) -> Notes:
    """Gather the notes on some hits, after further warnings."""
    every = dict.fromkeys([*warnings, *(warning for hits in results for warning in hits.warnings)])
    return Notes(results[0].commit, [*every], [decision for hits in results for decision in hits.decisions])
