"""The weights of the look-up's odds. `benchmarks/odds.py` fits and writes them."""

from retrieval.odds import Weights

FITTED = Weights(
    base=25.08,
    rich=32.34,
    across=7.64,
    guarded=0.24,
    piecemeal=4.73,
    relative=6.64,
    intricate=9.5,
    span=8.15,
    piece=0.17,
    chord=8.04,
    fork=16.62,
    face=13.57,
    ring=7.02,
    island=2.72,
    crowded=20.44,
    worn=2.22,
    worn_small=5.32,
    exact=4.07,
    illegible=9.98,
    bold=19.07,
    fine=5.62,
    discord=79.81,
    discord_exact=63.82,
)
