"""Examples and decisions to a saved symbol. Only the pages that have decisions are searched."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from indexer.errors import UsageError
from indexer.reading.page import Box, check_box
from indexer.store.shard import Shard
from retrieval.matching.correction import Case, case_of
from retrieval.matching.pose import logit_of, probability_of
from retrieval.options import NEAR_MISS, Options
from retrieval.query.example import Example, load_example
from retrieval.query.example_files import Named, blamed_on, read_picture
from retrieval.results.decisions import Decision, find_decided, read_decisions
from retrieval.results.hit_table import Hit
from retrieval.results.pages import Pages
from retrieval.results.saving import check_destination, save_file
from retrieval.search import find_places
from retrieval.snapshot import Snapshot
from retrieval.symbol import SYMBOL_SUFFIX, decided_matches, is_saved_symbol
from retrieval.uploads import Region, Upload, resolve

if TYPE_CHECKING:
    from retrieval.results.symbol_file import Shown

#: Every example is a search of its own. People show two or three.
MOST_EXAMPLES = 50
#: A place that becomes an example is cut out with this share of its longer side round it.
CUT_MARGIN = 0.08
#: So many undecided hits from this score up are presumed right. They show what the example's own flaws look like.
PRESUMED, PRESUMED_RIGHT = 4, 0.95
#: A place whose logit is this near a rejected one's may still be presumed right: nothing then tells the two apart.
AS_SURE = 0.5


@dataclass(frozen=True)
class SavedSymbol(Upload):
    """The content of a `.symbol` file. It stands wherever an example can."""

    examples: int = 1
    accepted: int = 0  #: decisions
    rejected: int = 0
    warnings: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<{self.name}: {self.examples} shown, {self.accepted} accepted, {self.rejected} rejected>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file. Its name ends in `.symbol`, and its stem names the symbol in a legend or a library."""
        check_symbol_path(path)
        save_file(path, self.content)


def check_symbol_path(path: str | os.PathLike[str]) -> None:
    """Refuse a name that no symbol can be saved under."""
    check_destination(path, "a saved symbol", [SYMBOL_SUFFIX])


def gather_decisions(
    accept: Iterable[Hit | Region], reject: Iterable[Hit | Region], more: Iterable[Decision] | str | os.PathLike[str]
) -> list[Decision]:
    """Return the decisions in a list or a file, and then those on some hits or regions."""
    given = [*(read_decisions(more)[0] if isinstance(more, str | os.PathLike) else more)]
    for places, accepted in ((accept, True), (reject, False)):
        given += [Decision(place.drawing, place.page, place.box, accepted) for place in places]
    return given


class _Seen(NamedTuple):
    """One example's places on the pages with decisions."""

    decided: dict[int, Case]  #: by the number of the decision
    surest: list[Case]  #: of the others


def _pages_with(pages: Pages, decisions: Sequence[Decision]) -> list[Shard]:
    """Return the shards that hold decided pages, with all their other pages hidden."""
    chosen: dict[int, Shard] = {}
    for place in {(decision.drawing, decision.page) for decision in decisions} & pages.places.keys():
        shard, number = pages.locate(*place)
        chosen.setdefault(pages.places[place][0], shard._replace(live=np.zeros_like(shard.live))).live[number] = True
    return [shard for _, shard in sorted(chosen.items())]


def _look(example: Example, shards: Sequence[Shard], decisions: Sequence[Decision]) -> _Seen:
    decided, surest = {}, []
    for shard in shards:
        matches = find_places(example, shard, Options())
        rows = decided_matches(shard, matches, decisions)
        for number, (decision, row) in enumerate(zip(decisions, rows, strict=True)):
            if row is not None and (matches["score"][row] >= NEAR_MISS or not decision.accepted):
                decided[number] = case_of(example, shard.sheets, matches[row], decision.accepted)
        others = np.delete(matches, [row for row in rows if row is not None])
        surest += [
            case_of(example, shard.sheets, match, True, True) for match in np.sort(others, order="score")[-PRESUMED:]
        ]
    rejected = np.array([case.score for case in decided.values() if not case.right])
    least = probability_of(logit_of(rejected) - AS_SURE).max(initial=PRESUMED_RIGHT)
    return _Seen(
        decided, sorted((case for case in surest if case.score > least), key=lambda case: -case.score)[:PRESUMED]
    )


def _own_decisions(names: Sequence[str], decisions: Sequence[Decision]) -> list[Decision]:
    """Of a review of several symbols, return this one's."""
    queries = {decision.query for decision in decisions if decision.query is not None}
    if len(queries) > 1:
        own = {*names, *(PurePosixPath(name).stem for name in names)}
        if not own & queries:
            raise UsageError(f"the decisions are about {', '.join(sorted(queries))}, and none about {names[0]}")
        decisions = [decision for decision in decisions if decision.query is None or decision.query in own]
    return [replace(decision, query=None) for decision in decisions]


def _note(decisions: list[Decision], new: Decision) -> int:
    """Add a decision, or put it in place of an earlier one on the same hit. Return its number."""
    check_box(new.box)
    same = [number for number, old in enumerate(decisions) if (old.drawing, old.page) == (new.drawing, new.page)]
    boxes = np.array([decisions[number].box for number in same]).reshape(-1, 4)
    [earlier] = find_decided([(new.drawing, new.page)] * len(same), boxes, [new])
    number = len(decisions) if earlier is None else same[earlier]
    decisions[number : number + 1] = [new]
    return number


def _read(
    pages: Pages, given: Sequence[Upload | Region], page: int | None, box: Box | None
) -> tuple[list[Shown], list[Decision]]:
    """Return the examples of pictures and saved symbols, and the decisions that the latter hold."""
    from retrieval.results.symbol_file import Shown, read_symbol_file

    shown: dict[bytes, Shown] = {}
    decisions: list[Decision] = []
    for source in (resolve(pages, one) for one in given):
        if not (isinstance(source.content, bytes) and is_saved_symbol(source.content)):
            load_example(source, page, box)  # so that a poor one is refused under its own name
            picture = Shown.of(read_picture(source, page, box))
            shown.setdefault(picture.png, picture)
            continue
        with blamed_on(source):
            saved = read_symbol_file(source.content)
        numbers: dict[int | None, int] = {k: _note(decisions, decision) for k, decision in enumerate(saved.decisions)}
        for old in saved.examples:
            cases = [case.model_copy(update={"decision": numbers.get(case.decision)}) for case in old.cases]
            shown.setdefault(old.png, old.model_copy(update={"cases": []})).cases += cases
    return [*shown.values()], decisions


def _place_of(decision: Decision) -> str:
    return f"{', '.join(f'{at:g}' for at in decision.box)} on page {decision.page} of {decision.drawing}"


def _cut_out(pages: Pages, decision: Decision) -> Shown:
    from retrieval.results.symbol_file import Shown

    x0, y0, x1, y1 = decision.box
    margin = CUT_MARGIN * max(x1 - x0, y1 - y0)
    return Shown.of(pages.cut(decision.drawing, decision.page, (x0 - margin, y0 - margin, x1 + margin, y1 + margin)))


def _teach(shown: Shown, cases: dict[int, Case], surest: list[Case], measured: set[int]) -> Shown:
    """Give an example its new cases. It keeps those of the decisions that were not measured anew."""
    from retrieval.results.symbol_file import SavedCase

    kept = [case for case in shown.cases if (not surest if case.decision is None else case.decision not in measured)]
    new = [SavedCase.of(*case) for case in [*cases.items(), *((None, case) for case in surest)]]
    return shown.model_copy(update={"cases": new + kept})


def learn(
    pages: Pages,
    examples: list[Upload | Region],
    decisions: list[Decision],
    page: int | None = None,
    box: Box | None = None,
) -> SavedSymbol:
    """Make a saved symbol of examples and of decisions on their hits. A saved symbol among them goes on learning.

    An accepted place where no example has even a near miss becomes an example itself.
    `page` and `box` cut the examples out of uploaded drawings.
    """
    from retrieval.results.symbol_file import SymbolFile

    if not 1 <= len(examples) <= MOST_EXAMPLES:
        raise UsageError(f"a symbol has from 1 to {MOST_EXAMPLES} examples, not {len(examples)}")
    names = [PurePosixPath(one.name if isinstance(one, Upload) else one.drawing).name for one in examples]
    name, warnings = PurePosixPath(names[0]).stem + SYMBOL_SUFFIX, []
    shown, known = _read(pages, examples, page, box)
    earlier, new = len(known), _own_decisions(names, decisions)
    for decision in new:
        pages.locate(decision.drawing, decision.page)
        _note(known, decision)
    shards, pictured = _pages_with(pages, known), {case.decision for one in shown for case in one.cases}
    prepared = [load_example(Named(name, one.picture())) for one in shown]
    seen = [_look(example, shards, known) for example in prepared]
    for number, decision in enumerate(known):
        is_old = number < earlier and (number in pictured or not decision.accepted)
        if (
            is_old
            or (decision.drawing, decision.page) not in pages.places
            or any(number in sight.decided for sight in seen)
        ):
            continue
        if not decision.accepted:
            warnings.append(f"{name}: there is no hit to reject at {_place_of(decision)}")
        elif len(shown) == MOST_EXAMPLES:
            raise UsageError(
                f"there is no hit at {_place_of(decision)}, and a symbol has {MOST_EXAMPLES} examples at most"
            )
        else:
            shown.append(_cut_out(pages, decision))
            prepared.append(load_example(Named(f"the place at {_place_of(decision)}", shown[-1].picture())))
            seen.append(_look(prepared[-1], shards, known))

    cases: list[dict[int, Case]] = [{} for _ in shown]
    for number, decision in enumerate(known):
        matched = [which for which, sight in enumerate(seen) if number in sight.decided]
        if decision.accepted and matched:  # the others need not stretch to what one example finds well
            matched = [max(matched, key=lambda which: seen[which].decided[number].score)]
        for which in matched:
            cases[which][number] = seen[which].decided[number]
    measured = {number for some in cases for number in some}
    taught = [_teach(one, some, sight.surest, measured) for one, some, sight in zip(shown, cases, seen, strict=True)]
    accepted = sum(decision.accepted for decision in known)
    warnings += [warning for example in prepared for warning in example.warnings]
    content = SymbolFile(decisions=known, examples=taught).content()
    return SavedSymbol(name, content, (), len(taught), accepted, len(known) - accepted, [*dict.fromkeys(warnings)])


def as_searched(pages: Snapshot, source: Named) -> Named:
    """Return an example, to be read as the index was. A saved symbol of version 1 has its decided places pictured."""
    if not (isinstance(source.content, bytes) and is_saved_symbol(source.content)):
        return source._replace(annotations=pages.manifest.annotations)
    from retrieval.results.symbol_file import read_symbol_file

    with blamed_on(source):
        saved = read_symbol_file(source.content)
    if saved.outdated and all((one.drawing, one.page) in pages.places for one in saved.decisions):
        return source._replace(content=learn(pages, [Upload(source.name, source.content)], []).content)
    return source
