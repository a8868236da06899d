"""The fitted numbers that ship, and how they are loaded. `python -m training` makes every file here."""

import functools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from indexer.arrays import Array

#: Names another folder of weights, such as those that were fitted without the set that is being scored.
WEIGHTS_VARIABLE = "SYMSPOT_WEIGHTS"


def weights_folder() -> Path:
    """Return where the weights are."""
    return Path(os.environ.get(WEIGHTS_VARIABLE) or Path(__file__).parent)


@functools.cache
def fitted(name: str) -> Any:
    """Return the content of a JSON file of weights."""
    return json.loads((weights_folder() / f"{name}.json").read_bytes())


@functools.cache
def _session(name: str) -> Any:
    import onnxruntime  # slow to import, and only a search needs it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # searches are threaded from outside
    return onnxruntime.InferenceSession(weights_folder() / f"{name}.onnx", options, ["CPUExecutionProvider"])


def run_network(name: str, **inputs: Array) -> Array:
    """Return what a convolutional network makes of a batch."""
    return np.asarray(_session(name).run(None, inputs)[0])


@functools.cache
def _layers(name: str) -> dict[str, Array]:
    return {part: np.array(values, np.float32) for part, values in fitted(name).items()}


def perceptron_logits(layers: Mapping[str, Array], features: Array) -> Array:
    """Return the logit that a perceptron with one hidden layer gives each row. It reads as many columns as it needs."""
    features = features[:, : len(layers["direct"])]
    hidden = np.maximum(np.einsum("nf,fh->nh", features, layers["hidden"]) + layers["hidden_bias"], 0)
    # BLAS rounds a row by its place in the batch, and a score must not depend on what else is searched.
    return np.asarray(
        (hidden * layers["output"]).sum(axis=1) + (features * layers["direct"]).sum(axis=1) + layers["bias"]
    )


def run_perceptron(name: str, features: Array) -> Array:
    """Return `perceptron_logits` for one that ships."""
    return perceptron_logits(_layers(name), features)
