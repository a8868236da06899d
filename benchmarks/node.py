"""What HTTP adds to a search, and how a node's throughput grows with its cores. Linux only.

python -m benchmarks.node INDEX EXAMPLES
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import symspot

CLIENTS = 16
#: So many examples are taken, evenly from the folder, and each is timed so often.
EXAMPLES, REPEATS = 8, 5
#: Seconds for which the clients keep a node busy.
LOAD_SECONDS = 10


@contextmanager
def running_node(index: Path, cores: Sequence[int] = ()) -> Iterator[str]:
    """Run `symspot serve` on a free port, on some cores or on all, and give its URL."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))] if cores else []
    command = [*pinned, sys.executable, "-m", "symspot", "serve", str(index), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as node:
        try:
            said = []
            for line in node.stderr or ():
                if found := re.search(r"http://\S+", line):
                    yield found[0]
                    return
                said.append(line)
            raise RuntimeError("".join(said))
        finally:
            node.terminate()


def _seconds(client: symspot.Client, example: Path) -> float:
    started = time.perf_counter()
    client.search(example)
    return time.perf_counter() - started


def _overhead(index: Path, url: str, examples: Sequence[Path]) -> None:
    rows = []
    with symspot.connect(index) as local, symspot.connect(url) as remote:
        for example in examples:
            pairs = [(_seconds(local, example), _seconds(remote, example)) for _ in range(REPEATS + 1)][1:]
            here, there = (1000 * statistics.median(column) for column in zip(*pairs, strict=True))
            rows.append((there - here, here))
    added, local_time = (statistics.median(column) for column in zip(*rows, strict=True))
    print(f"a local search, median: {local_time:.1f} ms")
    print(f"HTTP adds, median: {added:.1f} ms; at most {max(rows)[0]:.1f} ms, to a search of {max(rows)[1]:.1f} ms")


def _throughput(url: str, examples: Sequence[Path]) -> float:
    """Return searches a second, after one round that warms the node. All examples are asked about equally often."""

    def keep_asking(number: int) -> int:
        done = 0
        while time.perf_counter() < started + LOAD_SECONDS:
            clients[number].search(examples[(number + done) % len(examples)])
            done += 1
        return done

    clients = [symspot.connect(url) for _ in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(clients[0].search, examples))
        started = time.perf_counter()
        return sum(threads.map(keep_asking, range(CLIENTS))) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("examples", type=Path, help="a folder of examples")
    arguments = parser.parse_args()
    examples = sorted(arguments.examples.iterdir())
    examples, cores = examples[:: max(1, len(examples) // EXAMPLES)][:EXAMPLES], sorted(os.sched_getaffinity(0))
    with running_node(arguments.index, cores[:2]) as url:
        _overhead(arguments.index, url, examples)
        two = _throughput(url, examples)
    with running_node(arguments.index, cores[:1]) as url:
        one = _throughput(url, examples)
    print(f"searches a second for {CLIENTS} clients: {one:.1f} on one core, {two:.1f} on two, {two / one:.2f} times")


if __name__ == "__main__":
    main()
