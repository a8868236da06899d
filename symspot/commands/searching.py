"""Commands that find the instances of examples."""

import sys
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import ExampleError
from symspot import api
from symspot.commands.arguments import (
    Angles,
    BoxOption,
    Cluster,
    Colour,
    Decisions,
    Examples,
    Exclude,
    Export,
    FormatOption,
    IndexOrNode,
    Lettering,
    MinScore,
    NearMisses,
    PageOption,
    Picture,
    Scale,
    Text,
    Top,
    Under,
    Unlike,
    finish,
    narrowing,
    numbers,
    say_excluded,
    start_searching,
)
from symspot.formats import Format, write_hits
from symspot.terminal import counted, progress_bar, say

if TYPE_CHECKING:
    from retrieval.results.hits import Hits

#: The summary names this many groups by text.
MOST_GROUPS = 20


commands = typer.Typer()


Threshold = Annotated[
    float | None, typer.Option("--threshold", metavar="SCORE", help="Accept hits from this score up.")
]


def _summary(hits: Hits) -> str:
    accepted = hits.accepted().places()
    found = f"{counted(len(accepted), 'hit')} on {counted(len(set(accepted)), 'page')}" if accepted else "no hits"
    return f"{hits.query}: {found}" + (
        f", {counted(len(hits) - len(accepted), 'near miss')}" if len(hits) > len(accepted) else ""
    )


def _groups(hits: Hits, pattern: str | None) -> str | None:
    """Return "58 S1, 14 S2", if text was asked for or if most hits share their word with another."""
    groups = hits.by_text(pattern)
    if not any(groups) or (pattern is None and len(groups) > sum(groups.values()) / 2):
        return None
    shown = [f"{count:,} {word or 'with no text'}" for word, count in groups.items()][:MOST_GROUPS]
    return ", ".join(shown) + (f", and {len(groups) - len(shown):,} other words" if len(groups) > len(shown) else "")


def _of_usable[Result](
    function: Callable[[str], Result], examples: Sequence[str]
) -> tuple[list[Result], list[ExampleError]]:
    """Apply a function to each example, so that a bad one does not cost the others their answers."""
    results, refusals = [], []
    for example in examples:
        try:
            results.append(function(example))
        except ExampleError as error:
            refusals.append(error)
    if not results:
        _name_refused(refusals)
    return results, refusals


def _name_refused(refusals: Sequence[ExampleError]) -> None:
    if refusals:
        raise ExampleError("; ".join(dict.fromkeys(map(str, refusals))))


class _Output:
    """What becomes of the hits. It is checked before any search, so that a mistake costs no time."""

    def __init__(
        self,
        form: Format,
        picture: Path | None,
        exports: Sequence[Path] | None,
        decisions: Path | None,
        threshold: float | None,
        options: dict[str, Any],
    ) -> None:
        from retrieval.results.decisions import read_decisions
        from retrieval.results.exports.files import check_export_path
        from retrieval.results.picture import check_picture_path

        self._form, self._picture, self._exports = form, picture, exports or ()
        if picture:
            check_picture_path(picture)
        for path in self._exports:
            check_export_path(path)
        self._decisions, saved = read_decisions(decisions) if decisions else ([], None)
        self._threshold = saved if threshold is None else threshold
        self._lists_all = options["near_misses"] or options["min_score"] is not None
        #: The options to search with: a review may accept near misses.
        self.options: dict[str, Any] = options | (
            {"near_misses": True} if self._decisions or self._threshold is not None else {}
        )
        start_searching()

    def show(self, results: Sequence[Hits], said_later: Sequence[str] = ()) -> None:
        from retrieval.results.exports.files import save_export
        from retrieval.results.picture import write_contact_sheet

        if self._decisions or self._threshold is not None:
            results = [hits.review(self._decisions, self._threshold) for hits in results]
            results = results if self._lists_all else [hits.accepted() for hits in results]
        for path in self._exports:  # first, since whoever reads the output may stop early
            save_export(results, path)
        if self._picture:
            write_contact_sheet(self._picture, results)
        write_hits(chain.from_iterable(results), self._form)
        sys.stdout.flush()
        for warning in dict.fromkeys(warning for hits in results for warning in hits.warnings):
            if warning not in said_later:
                say(f"Warning: {warning}")
        for hits in results:
            say(_summary(hits) + ("" if hits or self._lists_all else "; --near-misses lists doubtful ones"))
            if groups := _groups(hits, self.options["text"]):
                say(f"{hits.query} by text: {groups}")
        for path in self._exports:
            say(f"Exported {counted(sum(len(hits.accepted()) for hits in results), 'accepted hit')}: {path}")
        if self._picture:
            say(f"Picture: {self._picture}")


@commands.command()
def search(
    index: IndexOrNode,
    examples: Examples,
    page: PageOption = None,
    box: BoxOption = None,
    near_misses: NearMisses = False,
    top: Top = None,
    min_score: MinScore = None,
    scale: Scale = None,
    angles: Angles = None,
    under: Under = None,
    text: Text = None,
    lettering: Lettering = None,
    colour: Colour = None,
    unlike: Unlike = None,
    threshold: Threshold = None,
    decisions: Decisions = None,
    export: Export = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
    cluster: Cluster = None,
) -> None:
    """Find every instance of each example in an index, or on a node.

    \b
    Examples:
      symspot search drawings.idx valve.png pump.png --picture hits.png
      symspot search drawings.idx plan.pdf --page 2 --box 410,220,440,245
      symspot search drawings.idx valve.png --under site-a --export valves.csv --export valves.pdf
      symspot search drawings.idx switch.png --lettering same --not dimmer.png
      symspot search http://localhost:8000 valve.png --format json
    """
    options = narrowing(near_misses, top, min_score, scale, angles, under, text, lettering, colour) | {
        "unlike": unlike or (),
        "page": page,
        "box": numbers("--box", box),
    }
    output = _Output(form, picture, export, decisions, threshold, options)
    with api.connect(index, cluster=cluster) as client:
        results, refusals = _of_usable(lambda example: client.search(example, **output.options), examples)
        output.show(results)
    _name_refused(refusals)


@commands.command()
def spot(
    drawings: Annotated[str, typer.Argument(metavar="DRAWINGS", help="A drawing, or a folder of them.")],
    examples: Examples,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Try all poses: slower, for badly damaged sheets.")
    ] = False,
    ocr: Annotated[bool, typer.Option("--ocr", help="Read the words of scans and of text plotted as strokes.")] = False,
    annotations: Annotated[
        bool, typer.Option("--annotations", help="Read PDF mark-ups as part of the drawing.")
    ] = False,
    exclude: Exclude = None,
    page: PageOption = None,
    box: BoxOption = None,
    near_misses: NearMisses = False,
    top: Top = None,
    min_score: MinScore = None,
    scale: Scale = None,
    angles: Angles = None,
    under: Under = None,
    text: Text = None,
    lettering: Lettering = None,
    colour: Colour = None,
    unlike: Unlike = None,
    threshold: Threshold = None,
    decisions: Decisions = None,
    export: Export = None,
    picture: Picture = None,
    form: FormatOption = Format.table,
) -> None:
    """Search a drawing or a folder with no index.

    \b
    Examples:
      symspot spot plan.pdf door.png
      symspot spot faded-scan.tif valve.png --exhaustive
    """
    from retrieval.options import Options
    from retrieval.query.example_files import with_annotations
    from retrieval.results.gaps import gap_warnings
    from retrieval.service.spotting import spot_examples
    from retrieval.symbol import load_examples, load_symbol

    narrowed = narrowing(near_misses, top, min_score, scale, angles, under, text, lettering, colour)
    output = _Output(form, picture, export, decisions, threshold, narrowed)
    options = Options(**output.options)
    corners, counter = numbers("--box", box), load_examples(unlike or ())
    symbols, refusals = _of_usable(
        lambda example: load_symbol(with_annotations(example) if annotations else example, page, corners), examples
    )
    prepared = [symbol._replace(unlike=counter) for symbol in symbols]
    with progress_bar("Searching") as progress:
        results, skipped, excluded = spot_examples(
            api.local_path(drawings), prepared, options, exhaustive, progress, ocr, annotations, exclude or ()
        )
    output.show(results, said_later=() if refusals else gap_warnings(skipped, ()))  # a refusal ends the command
    say_excluded(excluded)
    _name_refused(refusals)
    finish(skipped)
