"""The files in deploy/ pass their own tools' checks, and their commands run outside a container."""

import json
import os
import re
import resource
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from string import Template

import httpx
import pytest
import yaml
from typer.main import get_command

import symspot
from indexer.cache_folder import cache_folder
from indexer.pipeline.cluster_file import read_cluster
from indexer.pipeline.clusters import kubernetes_resource
from symspot.cli import app
from tests.services import free_port, is_listening, program, running, wait_until

DEPLOY = Path(__file__).parents[1] / "deploy"
SECRETS = {"S3_USER": "user", "S3_PASSWORD": "password", "SYMSPOT_TOKEN": "token", "S3_IMAGE": "minio"}


def run(*words, **settings):
    return subprocess.run(words, capture_output=True, text=True, env={"PATH": os.environ["PATH"]} | settings)


def check_command(words):
    """Parse a command line of symspot's, which raises if it is wrong."""
    if words[0] == "symspot":
        get_command(app).commands[words[1]].make_context(words[1], words[2:])


def test_compose_is_valid_and_opens_only_loopback():
    words = program("docker-compose"), "-f", DEPLOY / "compose.yaml", "--profile", "job", "config", "--format", "json"
    done = run(*words, **SECRETS)
    assert done.returncode == 0, done.stderr
    compose = json.loads(done.stdout)
    services = compose["services"]
    assert {
        name: [port["host_ip"] for port in service["ports"]] for name, service in services.items() if "ports" in service
    } == {"node": ["127.0.0.1"], "s3": ["127.0.0.1"]}
    assert all(compose["networks"][name]["internal"] for name in services["scheduler"]["networks"])
    for name in ("index", "node"):
        check_command(services[name]["command"])
    for secret in SECRETS:
        assert secret in run(*words, **{name: value for name, value in SECRETS.items() if name != secret}).stderr


@pytest.mark.parametrize("path", sorted((DEPLOY / "kubernetes").iterdir()), ids=lambda path: path.name)
def test_kubernetes_files_are_valid_and_open_nothing(path):
    done = run(sys.executable, "-m", "kubernetes_validate", "--strict", path)
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
    for item in yaml.safe_load_all(path.read_text()):
        spec = item["spec"]
        assert spec.get("type", "ClusterIP") == "ClusterIP"
        if template := spec.get("jobTemplate", item)["spec"].get("template"):
            assert template["spec"]["securityContext"]["runAsNonRoot"]
            check_command(template["spec"]["containers"][0]["args"])


def test_the_systemd_units_are_valid():
    done = run(program("systemd-analyze"), "verify", "--recursive-errors=no", *(DEPLOY / "systemd").iterdir())
    assert (done.returncode, done.stderr) == (0, "")
    [line] = re.findall("^ExecStart=(.*)", (DEPLOY / "systemd" / "symspot-index.service").read_text(), re.MULTILINE)
    check_command(shlex.split(line)[1:])


def test_the_image_copies_all_that_a_wheel_needs_and_is_not_root():
    lines = [line.split() for line in (DEPLOY / "Dockerfile").read_text().splitlines()]
    copied = {name for words in lines if words[:1] == ["COPY"] for name in words[1:-1]}
    assert copied == {"pyproject.toml", "README.md", "indexer", "retrieval", "symspot"}
    assert all((DEPLOY.parent / name).exists() for name in copied)
    assert [words[1] for words in lines if words[:1] == ["USER"]] == ["10001"]


def compose_services():
    """Return the words and the environment of each service."""
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    return {name: (each["command"], each.get("environment", {})) for name, each in services.items() if name != "s3"}


def kubernetes_services():
    services = {}
    for item in (item for path in (DEPLOY / "kubernetes").iterdir() for item in yaml.safe_load_all(path.read_text())):
        if template := item["spec"].get("jobTemplate", item)["spec"].get("template"):
            [container] = template["spec"]["containers"]
            environment = {row["name"]: row.get("value", "") for row in container.get("env", ())}
            services[container["name"]] = container["args"], environment
    operated = kubernetes_resource(read_cluster(DEPLOY.parent / "cluster_configs" / "kubernetes.yaml"))
    words = operated["spec"]["worker"]["spec"]["containers"][0]["args"]
    return services | {"operated worker": (words, {"DASK_SCHEDULER_ADDRESS": "tcp://scheduler:8786"})}


@pytest.mark.parametrize("services", [compose_services, kubernetes_services])
def test_the_services_run_together_in_3_gb_on_a_host_of_32_cores(services, s3_server, bucket, demo, tmp_path):
    from distributed import Client

    scheduler, node, token = free_port(), free_port(), "a-token-for-the-tests"
    places = {
        r"tcp://[\w-]+:8786": f"tcp://127.0.0.1:{scheduler}",
        r"s3://drawings|\$\(ARCHIVE\)": f"{bucket}/drawings",
        r"s3://index/main|\$\(INDEX\)": f"{bucket}/index",
        r"0\.0\.0\.0": "127.0.0.1",
        "8000": str(node),
        "8788": "127.0.0.1:0",
        "/state": str(tmp_path / "state"),
    }
    secrets = {name: value for name, value in os.environ.items() if name.startswith("AWS_")} | {"SYMSPOT_TOKEN": token}
    (tmp_path / "sitecustomize.py").write_text(
        "import os, psutil\nos.cpu_count = lambda: 32\n"
        "os.sched_getaffinity = psutil.Process.cpu_affinity = lambda _: range(32)"
    )
    host = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(DEPLOY.parent)])}
    s3_server.put_file(demo.archive / "plot.png", f"{bucket}/drawings/plot.png")

    def here(word):
        return next((value for pattern, value in places.items() if re.fullmatch(pattern, word)), word)

    def start(name, *more):
        words, environment = described[name]
        return stack.enter_context(
            running(
                *(sys.executable, "-m", *map(here, words), *more),
                env=host | {key: here(value) for key, value in environment.items()} | secrets,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_RSS, (3 << 30, 3 << 30)),  # Dask reads it
            )
        )

    described = services()
    with ExitStack() as stack:
        start("scheduler", "--host", "127.0.0.1", "--port", scheduler)
        workers = [
            start(name, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
            for name in described
            if name.endswith("worker")
        ]
        wait_until(lambda: is_listening(scheduler))
        with Client(f"127.0.0.1:{scheduler}", set_as_default=False) as dask:
            dask.wait_for_workers(len(workers), 120)
            assert not any(worker["memory_limit"] for worker in dask.scheduler_info()["workers"].values())
        assert start("index").wait(200) == 0
        start("node")
        wait_until(lambda: is_listening(node))
        assert httpx.get(f"http://127.0.0.1:{node}/healthz", timeout=200).json()["status"] == "ok"
        with symspot.connect(f"http://127.0.0.1:{node}", token=token) as client:
            assert len(client.search(demo.valve)) == 2


def test_the_systemd_service_runs(demo, tmp_path):
    settings = dict(
        line.split("=", 1)
        for line in (DEPLOY / "systemd" / "symspot-index.service").read_text().splitlines()
        if "=" in line
    )
    environment = dict(pair.split("=") for pair in settings["Environment"].split())
    environment |= {"SYMSPOT_CACHE": str(cache_folder()), "PYTHONPATH": str(DEPLOY.parent)}
    environment["PATH"] = environment["PATH"].replace("/opt/symspot", sys.prefix)
    line = Template(settings["ExecStart"]).substitute(ARCHIVE=demo.archive / "plot.png", INDEX=tmp_path / "index")
    assert run(*shlex.split(line), **environment).returncode == 0
    assert symspot.verify(tmp_path / "index").commit == 1
