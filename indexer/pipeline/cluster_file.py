"""Read and check the description of a cluster: a YAML file like those in `cluster_configs/`, or an address."""

import difflib
import os
from pathlib import Path
from typing import Any

import yaml

from indexer.errors import UsageError
from indexer.locations import cause_of, is_url, shown

_TLS = {"ca_file": str, "certificate": str, "key": str}
_ANY_KIND = {"kind": str, "wait_seconds": int}
#: By kind of cluster, its keys and their types.
KEYS: dict[str, dict[str, Any]] = {
    "local": {"workers": int},
    "scheduler": {"address": str, "tls": _TLS},
    "slurm": {
        **dict.fromkeys(("jobs", "cores"), int),
        **dict.fromkeys(("memory", "walltime", "queue", "account", "interface", "host", "shared_folder"), str),
        **dict.fromkeys(("prologue", "directives"), list),
    },
    "kubernetes": {"workers": int, **dict.fromkeys(("image", "namespace", "memory", "secret"), str)},
}
REQUIRED = {"scheduler": ["address"], "slurm": ["jobs", "cores", "memory"], "kubernetes": ["image", "workers"]}
_TYPE_NAMES = {int: "a whole number from 1", str: "text, in quotes", list: "a list of lines"}


def _check(where: str, settings: Any, keys: dict[str, Any], required: list[str]) -> None:
    if not isinstance(settings, dict):
        raise UsageError(f"{where} must be `key: value` lines, with the keys {', '.join(keys)}")
    for key, value in settings.items():
        if key not in keys:
            guesses = "".join(f"did you mean {guess}? " for guess in difflib.get_close_matches(str(key), keys, 1))
            raise UsageError(f"{where}: unknown key {key}; {guesses}The keys are {', '.join(keys)}")
        if isinstance(kind := keys[key], dict):
            _check(f"{where}, {key}", value, kind, list(kind))
        elif type(value) is not kind or (kind is int and value < 1) or (kind is list and {*map(type, value)} - {str}):
            raise UsageError(f"{where}: {key} must be {_TYPE_NAMES[kind]}, not {value!r}")
    if missing := [key for key in required if key not in settings]:
        raise UsageError(f"{where}: {' and '.join(missing)} must be given")


def read_cluster(cluster: str | os.PathLike[str] | None) -> dict[str, Any]:
    """Return the settings that `--cluster` stands for."""
    if cluster is None:
        return {"kind": "local"}
    name = os.fspath(cluster)
    if is_url(name) or (name.rpartition(":")[2].isdigit() and not os.path.exists(name)):
        return {"kind": "scheduler", "address": name}
    path = Path(name).expanduser()
    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{shown(name)}: {cause_of(error)}; give a cluster file, or tcp://HOST:PORT") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{shown(name)} is not YAML in UTF-8 or UTF-16: {' '.join(str(error).split())}") from None
    kind = str(settings.get("kind")) if isinstance(settings, dict) else ""
    if kind not in KEYS:
        raise UsageError(f"{shown(name)} needs a line `kind:` with one of {', '.join(KEYS)}")
    _check(shown(name), settings, _ANY_KIND | KEYS[kind], REQUIRED.get(kind, []))
    for key, file in settings.get("tls", {}).items():
        settings["tls"][key] = str(path.parent / Path(file).expanduser())
        if not os.path.isfile(settings["tls"][key]):
            raise UsageError(f"{shown(name)}: there is no {key} at {shown(settings['tls'][key])}")
    return dict(settings)
