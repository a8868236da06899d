"""The operation that learns from decisions."""

from retrieval.takeoff.teaching import learn

OPERATIONS = [learn]
