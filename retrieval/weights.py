"""The weights of the look-up's odds. `benchmarks/odds.py` fits and writes them."""

from retrieval.odds import Weights

FITTED = Weights(
    base=25.45,
    rich=33.29,
    across=7.41,
    guarded=0.78,
    piecemeal=4.87,
    relative=6.38,
    intricate=10.5,
    span=6.77,
    piece=2.12,
    chord=8.32,
    fork=16.6,
    face=14.42,
    ring=7.05,
    island=2.37,
    crowded=20.56,
    worn=2.07,
    worn_small=4.57,
    exact=4.01,
    illegible=11.28,
    bold=19.4,
    fine=5.94,
    discord=90.48,
    discord_exact=70.26,
)
