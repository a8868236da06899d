"""The weights of the look-up's logit. `benchmarks/lookup_weights.py` fits and writes them."""

from retrieval.lookup.logit import Weights

FITTED = Weights(
    base=37.04,
    rich=35.33,
    across=8.21,
    guarded=0.0,
    piecemeal=5.7,
    relative=8.88,
    intricate=10.93,
    span=7.1,
    piece=0.0,
    chord=10.29,
    fork=18.29,
    face=14.66,
    ring=4.33,
    island=1.32,
    crowded=24.47,
    worn=3.42,
    worn_small=5.5,
    exact=4.55,
    illegible=11.76,
    bold=24.81,
    fine=7.83,
    mismatch=82.92,
    mismatch_exact=58.01,
)
