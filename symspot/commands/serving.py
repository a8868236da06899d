"""The command that runs a retrieval node."""

import contextlib
import signal
from pathlib import Path
from typing import Annotated

import typer

from symspot.commands.arguments import Cluster, Index
from symspot.terminal import announce_compiling, say

commands = typer.Typer()


@commands.command()
def serve(
    index: Index,
    port: Annotated[int, typer.Option(metavar="N", help="The port to listen on; 0 for any.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs $SYMSPOT_TOKEN.")
    ] = "127.0.0.1",
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            envvar="SYMSPOT_STATE",
            help="Where the page's take-offs are kept; by default in your data folder, apart for each index.",
        ),
    ] = None,
    cluster: Cluster = None,
) -> None:
    """Serve an index to clients and to a web page.

    \b
    Examples:
      symspot serve drawings.idx
      SYMSPOT_TOKEN=$(cat token.txt) symspot serve s3://plant/drawings.idx --host 0.0.0.0
    """
    import logging

    from indexer.locations import shown
    from retrieval.service.server.node import open_node

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("symspot.node").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cluster is closed too
    announce_compiling()
    with contextlib.suppress(KeyboardInterrupt), open_node(index, host, port, cluster, state=state) as node:
        say(f"Serving {shown(index)} at {node.url} (Ctrl-C stops it)")
        say(f"Take-offs are kept in {shown(node.state)}")
        node.run()
