"""Real servers for tests, on loopback."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest


def program(name):
    """Return the path of a program, or skip the test."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(process):
    """Kill a process of `running` and all that it started."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def running(*words, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, words)), start_new_session=True, **quiet | options) as process:
        try:
            yield process
        finally:
            kill(process)


@contextlib.contextmanager
def dask_scheduler(*options, protocol="tcp"):
    """Run a stock scheduler, and give its address."""
    port = free_port()
    words = f"-m dask scheduler --host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0"
    with running(sys.executable, *words.split(), *options):
        wait_until(lambda: is_listening(port))
        yield f"{protocol}://127.0.0.1:{port}"


def dask_worker(address, *options, **settings):
    """Run a stock worker."""
    words = f"-m dask worker {address} --host 127.0.0.1 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0"
    return running(sys.executable, *words.split(), *options, **settings)
