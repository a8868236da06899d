"""Start or join a Dask cluster, and check that it runs this symspot."""

import logging
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security
from distributed.system import MEMORY_LIMIT

from indexer.errors import ClusterError, UsageError
from indexer.locations import shown
from indexer.pipeline.cluster_file import read_cluster
from indexer.pipeline.tasks import code_digest

#: Bytes of memory to have for each worker that is started by default.
WORKER_MEMORY = 2 << 30
#: Seconds to wait for a scheduler; and by default for a first worker, where a queue may hold it up or not.
CONNECT_SECONDS, WORKER_SECONDS, QUEUE_SECONDS = 10, 60, 3600

#: Dask's dashboard would otherwise listen to the whole network.
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}


def default_workers() -> int:
    """Return one a core, as far as memory allows."""
    return int(max(1, min(CPU_COUNT, MEMORY_LIMIT // WORKER_MEMORY)))


def _extra(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(f"this kind of cluster needs symspot's `{name}` extra; install it") from None


def _local(settings: dict[str, Any], stack: ExitStack) -> Any:
    """Threads are enough here, as tasks do their work in child processes. They talk without a socket.

    Dask's log gives this machine's outside address for its two status pages, but they listen on loopback.
    """
    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="symspot-"))
    stack.enter_context(dask.config.set(_QUIET | {"temporary-directory": scratch}))
    return LocalCluster(
        n_workers=1,
        threads_per_worker=settings.get("workers") or default_workers(),
        processes=False,
        memory_limit=0,
        dashboard_address=_NO_DASHBOARD["dashboard_address"],
        worker_dashboard_address=_NO_DASHBOARD["dashboard_address"],
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _slurm(settings: dict[str, Any], _: ExitStack) -> Any:
    """The scheduler must listen to the compute nodes, so it admits only those with a key made for this run."""
    return _extra("dask_jobqueue", "slurm").SLURMCluster(
        n_workers=settings["jobs"],
        processes=1,
        job_name="symspot",
        **{key: settings.get(key) for key in ("cores", "memory", "walltime", "queue", "account", "interface")},
        job_script_prologue=settings.get("prologue"),
        job_extra_directives=settings.get("directives"),
        worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        security=True,
        shared_temp_directory=os.path.expanduser(settings.get("shared_folder", "~")),
        scheduler_options=_NO_DASHBOARD | {key: settings[key] for key in settings.keys() & {"host"}},
    )


def kubernetes_resource(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the DaskCluster for Dask's operator. Its scheduler has an address within Kubernetes only."""
    memory = {"memory": settings.get("memory", "2Gi")}
    resource = _extra("dask_kubernetes.operator", "kubernetes").make_cluster_spec(
        name=f"symspot-{uuid.uuid4().hex[:8]}",
        image=settings["image"],
        n_workers=settings["workers"],
        resources={"requests": memory | {"cpu": "1"}, "limits": memory},
        worker_command="dask worker --nthreads 1 --memory-limit 0",  # or Dask divides the pod's by the host's cores
        scheduler_service_type="ClusterIP",
    )
    if "secret" in settings:
        resource["spec"]["worker"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": settings["secret"]}}]
    return dict(resource)


def _kubernetes(settings: dict[str, Any], _: ExitStack) -> Any:
    return _extra("dask_kubernetes.operator", "kubernetes").KubeCluster(
        custom_cluster_spec=kubernetes_resource(settings), namespace=settings.get("namespace"), quiet=True
    )


def _connect(settings: dict[str, Any], stack: ExitStack) -> Client:
    if settings["kind"] != "scheduler":
        start = {"local": _local, "slurm": _slurm, "kubernetes": _kubernetes}[settings["kind"]]
        return Client(stack.enter_context(start(settings, stack)), set_as_default=False)
    security = None
    if tls := settings.get("tls"):
        security = Security(
            tls_ca_file=tls["ca_file"],
            tls_client_cert=tls["certificate"],
            tls_client_key=tls["key"],
            require_encryption=True,
        )
    return Client(settings["address"], security=security, timeout=CONNECT_SECONDS, set_as_default=False)


def _check_code(client: Client) -> None:
    def their_code() -> str | None:  # nested, so that it is sent whole and runs where symspot is missing
        try:
            return str(import_module("indexer.pipeline.tasks").code_digest())
        except ImportError, AttributeError:
            return None

    for where, code in ({"the scheduler": client.run_on_scheduler(their_code)} | client.run(their_code)).items():
        if code != code_digest():
            has = "has another version of symspot" if code else "cannot import symspot"
            raise ClusterError(f"{where} {has}; install the same version on the scheduler and on every worker")


@contextmanager
def open_cluster(cluster: str | os.PathLike[str] | None, workers: int | None = None) -> Iterator[Client]:
    """Give a client of a cluster with at least one worker: on this machine, at an address, or as a file says."""
    settings = read_cluster(cluster) | ({"workers": workers} if workers else {})
    name = shown(cluster or "the local cluster")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(_connect(settings, stack))
        except UsageError:
            raise
        except Exception as error:  # Dask, a queue and Kubernetes each have errors of their own
            raise ClusterError(f"{name} cannot be started or reached: {' '.join(str(error).split())}") from None
        seconds = settings.get("wait_seconds", QUEUE_SECONDS if settings["kind"] == "slurm" else WORKER_SECONDS)
        try:
            client.wait_for_workers(1, seconds)
        except TimeoutError:
            raise ClusterError(f"{name} has no worker after {seconds} s; start one, or raise wait_seconds") from None
        if settings["kind"] != "local":
            _check_code(client)
        yield client
