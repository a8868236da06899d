"""One interface to an index, whether it is opened here, spread over a cluster, or served by a node."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import count as count_up
from typing import TYPE_CHECKING, Any, Self

from indexer.errors import UsageError
from indexer.locations import absolute
from indexer.reading.page import Box
from retrieval.options import Options, Sameness
from retrieval.query.example_files import ExampleSource, listed
from retrieval.results.decisions import Decision
from retrieval.results.hit_table import Hit
from retrieval.results.hits import Hits
from retrieval.results.json_files import read_bytes
from retrieval.results.originals import ORIGINALS, Originals
from retrieval.results.pages import Performer, Runner
from retrieval.service import operations
from retrieval.snapshot import Snapshot, open_snapshot
from retrieval.uploads import Region, Upload, portable

if TYPE_CHECKING:
    from retrieval.recognition.library import Naming, Relative
    from retrieval.takeoff.counting import Takeoff
    from retrieval.takeoff.document import Document
    from retrieval.takeoff.legend import Area, Legend, LegendSource, Shown
    from retrieval.takeoff.teaching import SavedSymbol

#: Seconds to wait for a node's answer. Cataloguing a large archive takes minutes.
TIMEOUT = 600.0


def is_node(location: str) -> bool:
    """Say whether a location is a node's URL, and not an index."""
    return location.lower().startswith(("http://", "https://"))


def snapshot_opener(index: str, cluster: str | None, resources: ExitStack) -> Callable[[], Snapshot]:
    """Return a function that opens an index's last commit. A cluster is held until `resources` closes."""
    open_last: Callable[[], Snapshot] = partial(open_snapshot, index := absolute(index))
    if cluster is not None:
        from retrieval.service.cluster import Cluster, ClusterSnapshot

        open_last = partial(ClusterSnapshot, index, resources.enter_context(closing(Cluster(cluster))))

    def open_with_originals() -> Snapshot:
        snapshot = open_last()
        ORIGINALS[snapshot] = Originals(index, snapshot.manifest)
        return snapshot

    return open_with_originals


def _shown(example: Any, page: int | None, box: Box | None, unlike: Any) -> dict[str, Any]:
    corners = None if box is None else tuple(map(float, box))
    return {"example": portable(example), "page": page, "box": corners, "unlike": [*map(portable, listed(unlike))]}


class Client:
    """An index to search. It may be used from several threads at once.

    On an index it keeps answering from the commit that it opened; a node answers from its newest.

    Args:
        location: An index's folder or URL, or a node's `http://` or `https://` URL.
        cluster: The address of a Dask scheduler, or a cluster file, to spread an index's shards over.
        token: What a node was started with; by default $SYMSPOT_TOKEN.
        timeout: Seconds to wait for a node's answer.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        cluster: str | os.PathLike[str] | None = None,
        token: str | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        location, cluster = os.fspath(location), None if cluster is None else os.fspath(cluster)
        self._runner: Runner | None
        with ExitStack() as resources:
            if not is_node(location):
                self._runner = snapshot_opener(location, cluster, resources)()
            elif cluster is None:
                from retrieval.service.remote import Remote

                self._runner = remote = Remote(location, token, timeout)
                resources.callback(remote.close)
                self.info()  # a wrong address or token fails now, as a missing index does
            else:
                raise UsageError(f"{location} is a node; give the cluster to its `symspot serve` instead")
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the index. Hits that were returned stay usable."""
        self._runner = None
        self._resources.close()

    def run[Result](self, operation: Callable[..., Result], /, **arguments: Any) -> Result:
        """Carry out an operation (see retrieval/service/operations.py) where the index is."""
        if (runner := self._runner) is None:
            raise UsageError("this client is closed; connect again")
        return runner.run(operation, **arguments)

    def info(self) -> dict[str, Any]:
        """Return what the index holds."""
        return self.run(operations.info)

    def search(
        self,
        example: ExampleSource | Upload | Region,
        *,
        page: int | None = None,
        box: Box | None = None,
        near_misses: bool = False,
        top: int | None = None,
        min_score: float | None = None,
        scale: float | tuple[float, float] | None = None,
        angles: Sequence[float] | None = None,
        under: str | None = None,
        text: str | None = None,
        lettering: Sameness = "any",
        colour: Sameness = "any",
        unlike: Shown | list[Any] | tuple[Any, ...] = (),
    ) -> Hits:
        """Return every instance of an example, best first, at any angle and size, mirrored or not.

        Args:
            example: A path, the bytes of a file, an array of pixels, a Region of the index, or a saved symbol.
            page: The page of `example` that shows the symbol, from 1.
            box: x0, y0, x1, y1 round the symbol on that page, in the file's own units.
            near_misses: Also return the doubtful hits, with `accepted` false.
            top: Return only this many.
            min_score: Return the hits from this score up, accepted or not.
            scale: Only this size relative to the example, or only from the first size to the second.
            angles: Only these angles, in degrees anticlockwise.
            under: Only this folder or drawing of the archive.
            text: Only hits with this word; * and ? are wildcards, and case is ignored.
            lettering: With "same", lettering within the symbol must look like the example's.
            colour: With "same", only hits in the example's colour and tone.
            unlike: A counter-example, or a list of them. A place that one of them fits better is no hit.
        """
        options = Options(
            near_misses=near_misses,
            top=top,
            min_score=min_score,
            scale=scale,
            angles=angles,
            under=under,
            text=text,
            lettering=lettering,
            colour=colour,
        )
        return self.run(operations.search, **_shown(example, page, box, unlike), options=options)

    def stream(
        self,
        example: ExampleSource | Upload | Region,
        *,
        page: int | None = None,
        box: Box | None = None,
        unlike: Shown | list[Any] | tuple[Any, ...] = (),
        **options: Any,
    ) -> Iterator[operations.Batch]:
        """Yield the hits of `search` as they are found, a batch of pages at a time. It takes all options but `top`."""
        asked = _shown(example, page, box, unlike) | {"options": Options(**options)}
        performer: Performer = self
        for number in count_up():
            yield (batch := performer.run(operations.search_batch, batch=number, **asked))
            if batch.searched == batch.pages:
                return
            performer = batch.hits.pages  # it keeps to the commit of the first

    def count(
        self,
        legend: LegendSource,
        *,
        leave_out: Iterable[Area | Region | Box] = (),
        under: str | None = None,
        text: str | None = None,
        near_misses: bool = False,
        strict: bool = False,
        lettering: Sameness | None = None,
        colour: Sameness | None = None,
    ) -> Takeoff:
        """Count every symbol of a legend. Each place is counted once, as the symbol that fits it best.

        Args:
            legend: A folder of examples and saved symbols, a list of them, a dict of them by name, a Legend,
                or a `.takeoff` file.
            leave_out: Regions in which nothing is counted. A bare box holds for every page.
            under: Only this folder or drawing of the archive.
            text: Only symbols with such a word, such as "S1" or "R*".
            near_misses: Also return the doubtful places, with `accepted` false.
            strict: Leave the doubtful places out of the count.
            lettering: "same" or "any" for every symbol; by default a take-off's own setting, or "any".
            colour: Likewise.
        """
        from retrieval.takeoff.counting import count
        from retrieval.takeoff.document import TAKEOFF_SUFFIX, parse_document
        from retrieval.takeoff.legend import areas_of, read_legend

        Options(lettering=lettering or "any", colour=colour or "any")
        given: Legend | Document
        if isinstance(legend, str | os.PathLike) and os.fspath(legend).lower().endswith(TAKEOFF_SUFFIX):
            given = parse_document(os.fspath(legend), read_bytes(legend))
        else:
            given = read_legend(legend)
        settings = {"under": under, "text": text, "lettering": lettering, "colour": colour, "strict": strict}
        return self.run(count, legend=given, leave_out=areas_of(leave_out), near_misses=near_misses, **settings)

    def split_legend(self, sheet: ExampleSource | Region, *, page: int | None = None, box: Box | None = None) -> Legend:
        """Split a drawn legend into named examples. It is a Region, or a file with the page and the box round it."""
        from retrieval.takeoff.legend import split_legend

        return self.run(split_legend, sheet=portable(sheet), page=page, box=box)

    def learn(
        self,
        examples: Shown | list[Any],
        *,
        accept: Iterable[Hit | Region] = (),
        reject: Iterable[Hit | Region] = (),
        decisions: Iterable[Decision] | str | os.PathLike[str] = (),
        page: int | None = None,
        box: Box | None = None,
    ) -> SavedSymbol:
        """Return one symbol made of examples, and of what a few decisions teach. It stands wherever an example can.

        Args:
            examples: One example, or a list. A saved symbol among them goes on learning.
            accept: Hits that are right. A place with no hit becomes an example itself.
            reject: Hits that are wrong.
            decisions: Further decisions, or the path of a file of them.
            page: The page of each example that shows the symbol, from 1.
            box: x0, y0, x1, y1 round the symbol on that page.
        """
        from retrieval.takeoff.teaching import gather_decisions, learn

        shown = [*map(portable, listed(examples))]
        return self.run(
            learn, examples=shown, decisions=gather_decisions(accept, reject, decisions), page=page, box=box
        )

    def recognize(self, library: str | os.PathLike[str], image: ExampleSource | Region) -> Naming:
        """Name the symbol in an image or a Region by a folder of models on this machine, as `Library.recognize`."""
        from retrieval.recognition.requests import ask_name

        return ask_name(self.run, library, image)

    def similar(self, library: str | os.PathLike[str], image: ExampleSource | Region, **ranking: Any) -> list[Relative]:
        """Rank a folder of models on this machine by their likeness to an image or a Region, as `Library.similar`."""
        from retrieval.recognition.requests import ask_relatives

        return ask_relatives(self.run, library, image, ranking)
