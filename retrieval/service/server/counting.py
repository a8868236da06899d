"""The operations of a take-off."""

from retrieval.takeoff.counting import count, drawing_digests
from retrieval.takeoff.legend import split_legend

OPERATIONS = [count, split_legend, drawing_digests]
