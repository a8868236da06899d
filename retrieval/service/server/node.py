"""Start and stop a node."""

import os
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import platformdirs
import uvicorn

from indexer.errors import UsageError
from indexer.locations import absolute
from retrieval.catalogue.jobs import cancel_catalogue
from retrieval.options import Options
from retrieval.results.originals import digest_of
from retrieval.results.picture import surroundings
from retrieval.service import wire
from retrieval.service.client import is_node, snapshot_opener
from retrieval.service.errors import NodeError
from retrieval.service.operations import search
from retrieval.service.server.app import make_app
from retrieval.service.server.following import Follower
from retrieval.snapshot import CORES, Snapshot
from retrieval.takeoff.store import Store
from retrieval.uploads import portable

#: Characters. A shorter token could be guessed.
SHORTEST_TOKEN = 16
#: Threads besides one a core, so that a few long operations do not hold up the short ones.
SPARE_THREADS = 4
#: Seconds that requests under way get to finish when the node is stopped.
GRACE = 10


class Node(NamedTuple):
    """A node that is ready to run."""

    url: str
    server: uvicorn.Server
    listener: socket.socket
    state: Path  #: the folder of its take-offs

    def run(self) -> None:
        """Answer requests until a signal comes, or `server.should_exit` is set."""
        self.server.run([self.listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0].lower()
        raise NodeError(f"cannot listen on {host} port {port}: {cause}; give another --host or --port") from None
    # Connections inherit this. Without it a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(snapshot: Snapshot) -> None:
    """Load the kernels, so that the first request is as quick as the rest."""
    drawing, page = next(iter(snapshot.places))
    bow_tie = np.array([[8, 8], [56, 40], [56, 8], [8, 40]])
    example = cv2.polylines(np.full((48, 64), 255, np.uint8), [bow_tie], True, 0, 2)
    search(snapshot, portable(example), options=Options(top=1))
    surroundings(snapshot, drawing, page, (0, 0, 1, 1), 1)


def _open_store(index: str, state: Path | None) -> Store:
    """Each index has a folder of its own by default, which is made when the page is first used."""
    if state is None:
        return Store(platformdirs.user_data_path("symspot") / digest_of(os.fsencode(absolute(index))))
    store = Store(state.expanduser().absolute())
    store.summaries()  # a folder that cannot be written fails now
    return store


@contextmanager
def open_node(
    index: str, host: str, port: int, cluster: str | None = None, token: str | None = None, state: Path | None = None
) -> Iterator[Node]:
    """Open an index and a port, 0 for any. The token is by default that of the environment."""
    token = (token or os.environ.get(wire.TOKEN_VARIABLE, "")).strip() or None
    advice = f"set {wire.TOKEN_VARIABLE} to at least {SHORTEST_TOKEN} random characters"
    if token is None and not wire.is_loopback(host):
        raise UsageError(f"other machines can reach {host or 'that address'}, so the node needs a token; {advice}")
    if token is not None and len(token) < SHORTEST_TOKEN:
        raise UsageError(f"the token is too short; {advice}")
    if is_node(index):
        raise UsageError(f"{index} is a node already; give an index's folder or URL")
    store = _open_store(index, state)
    with ExitStack() as resources:
        listener = resources.enter_context(_listen(host, port))
        follower = Follower(index, snapshot_opener(index, cluster, resources))
        _warm_up(follower.snapshot())
        resources.enter_context(follower.following())
        resources.callback(lambda: cancel_catalogue(follower.snapshot()))
        threads = ThreadPoolExecutor(CORES + SPARE_THREADS, "symspot-request")
        resources.callback(threads.shutdown, wait=False, cancel_futures=True)
        config = uvicorn.Config(
            make_app(follower, threads, token, store),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=GRACE,
        )
        address = f"[{host}]" if ":" in host else host
        yield Node(f"http://{address}:{listener.getsockname()[1]}", uvicorn.Server(config), listener, store.folder)
