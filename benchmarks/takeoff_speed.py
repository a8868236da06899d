"""Time counting, splitting a legend and learning, on a small and a large input.

    python -m benchmarks.takeoff_speed SET INDEX

Each is warm, from Python, and the best of three runs.
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import symspot
from benchmarks.labelled import drawings_of, examples_of
from benchmarks.legends import draw_legend
from retrieval.query.example_files import read_picture


def _time(title: str, work: Callable[[], object]) -> None:
    work()
    print(f"| {title} | {min(timeit.repeat(work, number=1, repeat=3)) * 1000:,.0f} ms |", flush=True)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("index")
    arguments = parser.parse_args()
    examples, drawings = examples_of(arguments.set), drawings_of(arguments.set)
    pictures = {path.stem: read_picture(path).grey for path in examples}
    with symspot.connect(arguments.index) as client:
        print("| counting | time |\n|---|---|")
        _time("5 symbols, 1 sheet", partial(client.count, examples[:5], under=drawings[0].name))
        _time(f"{len(examples)} symbols, {len(drawings)} sheets", partial(client.count, examples))
        _time("those symbols, searched one by one", lambda: [client.search(example) for example in examples])
        for number in (5, len(examples)):
            legend = draw_legend(dict(islice(pictures.items(), number)), 4, ruled=True)[0]
            _time(f"splitting a legend of {number}", partial(client.split_legend, legend))

        print("\n| learning | time |\n|---|---|")
        example = max(examples, key=lambda path: len(client.search(path)))
        hits = client.search(example, near_misses=True)
        right = len(hits.accepted())
        for half in (5, 100):
            accept, reject = hits[max(0, right - half) : right], hits[right : right + half]
            learn = partial(client.learn, example, accept=accept, reject=reject)
            _time(f"{len(accept) + len(reject)} decisions on {len({*accept.places(), *reject.places()})} sheets", learn)
        _time(f"searching {len(drawings)} sheets with the plain example", partial(client.search, example))
        _time("the same with the saved symbol", partial(client.search, learn()))


if __name__ == "__main__":
    main()
