"""The arguments and options that several commands take, and how a command starts and ends."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from indexer.errors import UsageError
from symspot.formats import Format
from symspot.terminal import announce_compiling, counted, say

if TYPE_CHECKING:
    from indexer.reading.archive import Skipped

FAILED, WRONG_USAGE, SOME_SKIPPED = 1, 2, 3

Index = Annotated[str, typer.Argument(metavar="INDEX", help="The index's folder or URL.")]
IndexOrNode = Annotated[str, typer.Argument(metavar="INDEX|URL", help="An index's folder or URL, or a node's URL.")]
Examples = Annotated[
    list[str], typer.Argument(metavar="EXAMPLE...", help="Pictures of one symbol each, or a drawing with --box.")
]
PageOption = Annotated[
    int | None, typer.Option("--page", metavar="N", help="The page of EXAMPLE that shows the symbol, from 1.")
]
BoxOption = Annotated[
    str | None,
    typer.Option("--box", metavar="X0,Y0,X1,Y1", help="Where on it, from the top left: pixels, or points in a PDF."),
]
NearMisses = Annotated[bool, typer.Option("--near-misses", help="Also list doubtful hits.")]
Top = Annotated[int | None, typer.Option("--top", metavar="N", help="Only the best N of each example.")]
MinScore = Annotated[
    float | None, typer.Option("--min-score", metavar="SCORE", help="List hits from this score up, accepted or not.")
]
Scale = Annotated[
    str | None, typer.Option("--scale", metavar="S|MIN,MAX", help="Only these sizes, relative to the example.")
]
Angles = Annotated[
    str | None, typer.Option("--angles", metavar="A,B,...", help="Only these angles, in degrees anticlockwise.")
]
Under = Annotated[
    str | None, typer.Option("--under", metavar="PATH", help="Only this folder or drawing of the archive.")
]
Text = Annotated[
    str | None,
    typer.Option("--text", metavar="PATTERN", help="Only hits with this word; * and ? are wildcards, case is ignored."),
]
Lettering = Annotated[
    Literal["any", "same"] | None,
    typer.Option("--lettering", help="With same, lettering within a symbol must look like the example's."),
]
Colour = Annotated[
    Literal["any", "same"] | None, typer.Option("--colour", help="With same, only the example's colour and tone.")
]
Unlike = Annotated[
    list[str] | None,
    typer.Option("--not", metavar="EXAMPLE", help="A place that this fits better is no hit; may be repeated."),
]
Exclude = Annotated[
    list[str] | None,
    typer.Option(
        "--exclude", metavar="PATTERN", help="Leave out these names or paths, such as 'old*'; may be repeated."
    ),
]
Picture = Annotated[
    Path | None, typer.Option("--picture", metavar="FILE", help="Draw the hits as a contact sheet, PNG or JPEG.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
Export = Annotated[
    list[Path] | None,
    typer.Option(
        "--export",
        metavar="FILE",
        help="Save accepted hits as .csv, .counts.csv, .json, .coco.json, .parquet, .xlsx or .pdf; may be repeated.",
    ),
]
Decisions = Annotated[Path | None, typer.Option("--decisions", metavar="FILE", help="Apply a file of decisions.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="FILE|ADDRESS", help="Spread the shards over these Dask workers.")
]


def numbers(option: str, text: str | None) -> Any:
    try:
        return None if text is None else tuple(float(word) for word in text.replace(",", " ").split())
    except ValueError:
        raise UsageError(f"{option} takes numbers separated by commas, not {text!r}") from None


def narrowing(
    near_misses: bool,
    top: int | None,
    min_score: float | None,
    scale: str | None,
    angles: str | None,
    under: str | None,
    text: str | None = None,
    lettering: str | None = None,
    colour: str | None = None,
) -> dict[str, Any]:
    scales = numbers("--scale", scale)
    scales = scales[0] if scales and len(scales) == 1 else scales
    return {
        "near_misses": near_misses,
        "top": top,
        "min_score": min_score,
        "scale": scales,
        "angles": numbers("--angles", angles),
        "under": under,
        "text": text,
        "lettering": lettering or "any",
        "colour": colour or "any",
    }


class _WithoutPandas:
    @staticmethod
    def find_spec(name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_searching() -> None:
    """Prepare this process for a search.

    pyarrow imports pandas, if it is installed, when it makes its first array. That takes longer than most searches,
    and no command needs it, so pyarrow is left to find it missing.
    """
    import pyarrow as pa

    announce_compiling()
    sys.meta_path.insert(0, _WithoutPandas)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(_WithoutPandas)


def say_excluded(paths: Sequence[str]) -> None:
    if paths:
        say(f"Excluded {counted(len(paths), 'path')}, such as {paths[0]}.")


def finish(skipped: Sequence[Skipped]) -> None:
    for row in skipped:
        say(f"Skipped {row.drawing}: {row.reason}")
    if skipped:
        raise typer.Exit(SOME_SKIPPED)
