"""The files in deploy/ pass their own tools' checks. None of them is run here."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from symspot.cli import app
from tests.services import program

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
    for resource in yaml.safe_load_all(path.read_text()):
        spec = resource["spec"]
        assert spec.get("type", "ClusterIP") == "ClusterIP"
        if template := spec.get("jobTemplate", resource)["spec"].get("template"):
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
