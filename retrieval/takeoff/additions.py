"""The edits that need the index: taking in examples and files, and learning. Each changes a document in place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from indexer.errors import ExampleError, UsageError
from retrieval.results.decisions import Decision, parse_decisions
from retrieval.results.originals import ORIGINALS
from retrieval.snapshot import Snapshot
from retrieval.symbol import load_symbol
from retrieval.takeoff.counting import Takeoff
from retrieval.takeoff.document import TAKEOFF_SUFFIX, Document, KeptSymbol, document_of, new_key, parse_document
from retrieval.takeoff.legend import LEAVE_OUT_FILE, Legend, is_hidden, legend_of_files
from retrieval.takeoff.review import review_of
from retrieval.takeoff.teaching import learn
from retrieval.uploads import Region, Upload, resolve


def _merge(document: Document, added: Document, into: str | None = None, unlike: bool = False) -> None:
    """Add one document's symbols, decisions and zones to another, or all its examples to the symbol `into`."""
    document.files |= added.files
    document.moved |= added.moved
    document.zones |= {new_key(): zone for zone in added.zones.values() if zone not in document.zones.values()}
    if into is not None:
        symbol = _symbol(document, into)
        (symbol.unlike if unlike else symbol.examples).extend(example for _, example in added.examples())
        return
    keys = {}
    for key, symbol in sorted(added.symbols.items()):
        taken = {other.name for other in document.symbols.values()}
        names = (symbol.name if number == 1 else f"{symbol.name} ({number})" for number in count(1))
        keys[key] = new_key()
        document.symbols[keys[key]] = symbol.model_copy(update={"name": next(one for one in names if one not in taken)})
    for decision in added.decisions.values():
        document.decisions[new_key()] = decision.model_copy(update={"symbol": keys[decision.symbol]})


def _symbol(document: Document, key: str) -> KeptSymbol:
    if key not in document.symbols:
        raise UsageError("that symbol has been removed; choose another")
    return document.symbols[key]


def add_legend(
    snapshot: Snapshot, document: Document, legend: Legend, into: str | None = None, unlike: bool = False
) -> list[str]:
    """Add the usable examples of a legend, and its regions. Return the warnings; with nothing usable, raise them."""
    usable, warnings = [], [*legend.warnings]
    for entry in legend.entries:
        try:
            load_symbol(resolve(snapshot, entry.example))
            usable.append(entry)
        except ExampleError as error:
            warnings.append("the box on " * isinstance(entry.example, Region) + str(error))
    if warnings and not usable:
        raise ExampleError("; ".join(warnings))
    added = document_of(snapshot, replace(legend, entries=usable))
    added.stamp(ORIGINALS[snapshot].digests)
    _merge(document, added, into, unlike)
    return warnings


def add_decisions(
    snapshot: Snapshot, document: Document, decisions: Sequence[Decision], threshold: float | None
) -> list[str]:
    """Add decisions that name their symbols, as those of a file do. Return the warnings."""
    if not document.symbols:
        raise UsageError("decisions need their symbols; add those first")
    if len(document.symbols) == 1:  # a lone symbol takes those of one name, whatever it is
        names = {decision.query for decision in decisions} - {None}
        decisions = [replace(one, query=None) for one in decisions] if len(names) == 1 else decisions
    before = Takeoff.of(document, review_of(snapshot, document))
    after = before.decide(decisions, threshold)
    stamped = after.stamped()
    document.symbols, document.decisions = stamped.symbols, stamped.decisions
    return [warning for warning in after.warnings if warning not in before.warnings]


def add_files(snapshot: Snapshot, document: Document, files: Sequence[Upload], into: str | None = None) -> list[str]:
    """Add the files of a legend, saved take-offs and files of decisions. Return the warnings."""
    contents = {PurePosixPath(file.name): file.content for file in files}
    paths = sorted(path for path in contents if not is_hidden(path))
    takeoffs = [path for path in paths if path.suffix.lower() == TAKEOFF_SUFFIX]
    reviews = [path for path in paths if path.suffix.lower() == ".json" and path.name != LEAVE_OUT_FILE]
    for path in takeoffs:
        added = parse_document(str(path), contents[path])
        if not document.symbols:
            document.name, document.under, document.text = added.name or path.stem, added.under, added.text
        _merge(document, added)
    legend = legend_of_files([path for path in paths if path not in (*takeoffs, *reviews)], contents.__getitem__)
    warnings = add_legend(snapshot, document, legend, into)
    for path in reviews:
        warnings += add_decisions(snapshot, document, *parse_decisions(str(path), contents[path]))
    return warnings


def teach(snapshot: Snapshot, document: Document, keys: Sequence[str]) -> list[str]:
    """Put a saved symbol, taught by the decisions on its hits, in place of each symbol's examples."""
    review, warnings = review_of(snapshot, document), list[str]()
    for key in keys:
        symbol = _symbol(document, key)
        decisions = [
            Decision(hit.drawing, hit.page, hit.box, hit.accepted)
            for hit, decision in zip(review.hits[key], review.decided[key], strict=True)
            if decision is not None and decision not in review.marks
        ]
        saved = learn(snapshot, [*map(document.upload_of, symbol.examples)], decisions)
        symbol.examples = [document.keep(snapshot, Upload(saved.name, saved.content), symbol.examples[0].place)]
        warnings += [warning.replace(saved.name, symbol.name, 1) for warning in saved.warnings]
    return warnings
