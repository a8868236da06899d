"""Spread seeded work over the cores. Results come in the order of their seeds, however many cores there are."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import cv2


def in_processes[Result](function: Callable[[Any], Result], items: Iterable[Any], chunk: int = 8) -> Iterator[Result]:
    """Work like `map`. The processes are new, so they load the weights that have been fitted so far."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(mp_context=spawning, initializer=cv2.setNumThreads, initargs=(1,)) as processes:
        yield from processes.map(function, items, chunksize=chunk)
