"""The weights of the look-up's odds. `benchmarks/odds.py` fits and writes them."""

from retrieval.odds import Weights

FITTED = Weights(
    base=10.01,
    rich=26.11,
    across=5.33,
    guarded=2.72,
    piecemeal=4.94,
    relative=1.0,
    intricate=9.06,
    span=7.15,
    piece=0.0,
    chord=8.21,
    fork=13.03,
    face=13.6,
    ring=0.0,
    island=2.64,
    crowded=14.09,
    worn=2.9,
    worn_small=3.96,
    exact=4.46,
    illegible=11.51,
    bold=20.19,
    fine=6.36,
    discord=70.17,
    discord_exact=53.44,
)
