"""The weights of the look-up's odds. `benchmarks/odds.py` fits and writes them."""

from retrieval.candidates import Weights

FITTED = Weights(
    base=16.42,
    rich=19.83,
    spread=0.0,
    across=3.85,
    directions=0.63,
    piecemeal=4.53,
    relative=4.99,
    intricate=5.74,
    span=6.09,
    piece=0.0,
    chord=9.25,
    fork=12.59,
    face=11.01,
    ring=0.0,
    island=5.35,
    crowded=13.24,
    worn=1.68,
    worn_small=2.77,
    exact=1.93,
    illegible=8.62,
    bold=13.27,
    fine=4.03,
    empty=44.86,
    empty_exact=30.64,
    missing=8.2,
    missing_exact=20.98,
    unexpected=24.44,
)
