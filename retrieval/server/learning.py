"""The operation that learns from decisions."""

from retrieval.learning.teaching import learn

OPERATIONS = [learn]
