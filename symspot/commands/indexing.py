"""Commands that build and look after an index."""

import json
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from symspot import api
from symspot.commands.arguments import FAILED, Exclude, Index, IndexOrNode, finish, say_excluded
from symspot.terminal import COMPILING, counted, progress_bar, say, visible

if TYPE_CHECKING:
    from indexer.pipeline.build import Report

commands = typer.Typer()

Workers = Annotated[int | None, typer.Option(metavar="N", help="Processes on this machine; by default one a core.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="FILE|ADDRESS", help="Work on a Dask cluster: a cluster file, or tcp://HOST:PORT.")
]
Form = Annotated[Literal["table", "json"], typer.Option("--format", help="json prints the result for programs.")]


def _print_json(report: Report) -> None:
    rows = {name: [row._asdict() for row in getattr(report, name)] for name in ("skipped", "incomplete")}
    print(json.dumps(asdict(report) | rows))


def _changes(report: Report) -> dict[str, list[str]]:
    renamed = [f"{old} -> {new}" for old, new in report.renamed.items()]
    return {"added": report.added, "changed": report.changed, "renamed": renamed, "deleted": report.deleted}


def _content(report: Report) -> str:
    return f"The index holds {counted(report.pages, 'page')} of {counted(report.drawings, 'drawing')}."


@commands.command()
def index(
    archive: Annotated[str, typer.Argument(metavar="ARCHIVE", help="A folder of drawings, or one: a path or a URL.")],
    index: Index,
    workers: Workers = None,
    cluster: Cluster = None,
    ocr: Annotated[
        bool | None,
        typer.Option(
            "--ocr/--no-ocr", help="Read the words of scans and of text plotted as strokes. It is remembered."
        ),
    ] = None,
    annotations: Annotated[
        bool | None,
        typer.Option(
            "--annotations/--no-annotations", help="Read PDF mark-ups as part of the drawing. It is remembered."
        ),
    ] = None,
    exclude: Exclude = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For one drawing; by default 300, and 60 a megabyte.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would change.")] = False,
    form: Form = "table",
) -> None:
    """Index an archive, or bring its index up to date.

    \b
    Examples:
      symspot index drawings/ drawings.idx
      symspot index drawings/ drawings.idx --dry-run
      symspot index s3://plant/drawings s3://plant/index --cluster tcp://10.0.0.5:8786 --format json
    """
    from indexer.pipeline.tasks import compiled_marker

    started, compiled = time.monotonic(), cluster is not None or compiled_marker().exists()
    with progress_bar("Indexing") as bar:

        def progress(done: int, total: int) -> None:
            nonlocal compiled
            if not compiled:
                compiled = True
                say(COMPILING)
            bar(done, total)

        report = api.build(
            archive,
            index,
            workers=workers,
            cluster=cluster,
            ocr=ocr,
            annotations=annotations,
            exclude=exclude or None,
            timeout=timeout,
            dry_run=dry_run,
            progress=progress,
        )
    if form == "json":
        _print_json(report)
    elif dry_run:
        for change, names in _changes(report).items():
            for name in names:
                print(f"{change:8} {visible(name)}")
    counts = ", ".join(f"{len(names):,} {change}" for change, names in _changes(report).items() if names) or "no change"
    counts += f", {len(report.skipped):,} skipped" if report.skipped else ""
    counts += f", {len(report.incomplete):,} incomplete" if report.incomplete else ""
    others = f" Left out {counted(report.other_files, 'file')} of other kinds." if report.other_files else ""
    ending = f"{'Dry run' if dry_run else 'Done'} in {time.monotonic() - started:.1f} s"
    say(f"{ending}: {counts}. {_content(report)}{others}")
    say_excluded(report.excluded)
    for row in report.incomplete:
        say(f"Not shown in {row.drawing}: {row.reason}")
    finish(report.skipped)


@commands.command()
def compact(index: Index, workers: Workers = None, cluster: Cluster = None, form: Form = "table") -> None:
    """Merge small shards, and remove what was deleted.

    `symspot index` does so by itself when it is due. Searches go on meanwhile.

    \b
    Example:
      symspot compact drawings.idx
    """
    report = api.compact(index, workers=workers, cluster=cluster)
    if form == "json":
        _print_json(report)
    say(f"Rewrote {counted(report.compacted, 'shard')}, which leaves {report.shards:,}. {_content(report)}")


@commands.command()
def verify(index: Index, form: Form = "table") -> None:
    """Check every checksum, and name what is damaged.

    The next `symspot index` rebuilds just that.

    \b
    Example:
      symspot verify drawings.idx
    """
    verdict = api.verify(index)
    for line in [json.dumps(asdict(verdict))] if form == "json" else map(visible, verdict.damage):
        print(line)
    if verdict.damaged_copies:
        say(f"Removed {counted(verdict.damaged_copies, 'damaged file')} from the cache; restart any node here.")
    if verdict.damage:
        say(f"Damaged: {counted(len(verdict.damage), 'file')}. Run `symspot index` to rebuild what they held.")
        raise typer.Exit(FAILED)
    leftovers = f" The next commit takes up or removes {counted(verdict.leftovers, 'leftover')}." * bool(
        verdict.leftovers
    )
    say(f"Commit {verdict.commit} is whole: {counted(verdict.shards, 'shard')} checked.{leftovers}")


@commands.command()
def info(index: IndexOrNode, form: Form = "table") -> None:
    """Say what an index holds.

    \b
    Example:
      symspot info drawings.idx --format json
    """
    from indexer.store.manifest import read_manifest, summarize
    from retrieval.service.client import is_node

    if is_node(index):
        with api.connect(index) as client:
            facts = client.info()
    else:
        facts = summarize(read_manifest(index))
    if form == "json":
        print(json.dumps(facts))
        return
    gaps = [
        (kind, f"{row['drawing']}: {row['reason']}") for kind in ("skipped", "incomplete") for row in facts.pop(kind)
    ]
    for name, value in [*facts.items(), *gaps]:
        print(f"{name:16} {f'{value:,}' if type(value) is int else visible(str(value))}")
