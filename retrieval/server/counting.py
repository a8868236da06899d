"""The operations of a take-off."""

from retrieval.counting.legend import split_legend
from retrieval.counting.takeoff import count

OPERATIONS = [count, split_legend]
