"""A Dask cluster on this machine, reachable from this machine only."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from unittest import mock

import dask
from distributed import Client, LocalCluster

_WORKER_ENVIRONMENT = {
    # One core a worker: Dask does the spreading.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # Keep page-sized buffers for the next page. With Dask's own setting, most time goes to page faults.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT,
    "distributed.worker.multiprocessing-method": "spawn",  # a fork hangs if FAISS has run
    # Ctrl-C reaches the workers too. Only the coordinator should act on it, by closing them.
    "distributed.worker.preload": ["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.scheduler.allowed-failures": 2,
}


@contextmanager
def local_cluster(workers: int) -> Iterator[Client]:
    """Start single-threaded worker processes, and stop them again."""
    with (
        tempfile.TemporaryDirectory(prefix="symspot-") as scratch,
        dask.config.set(_SETTINGS | {"temporary-directory": scratch}),
        mock.patch.dict(os.environ),  # Dask sets the workers' variables in this process too
        # A spawned worker first runs the caller's script again, unless that seems to be a package's __main__.
        # So a script that calls `build` needs no guard.
        mock.patch.object(sys.modules["__main__"], "__spec__", ModuleSpec("__main__", None), create=True),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,  # one huge sheet may need more than an equal share
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
