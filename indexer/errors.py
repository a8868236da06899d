"""The errors that symspot raises on purpose. Each message is one line: the thing, the cause, what to do."""


class SymspotError(Exception):
    """Base of every error that is about the input and not a fault in symspot."""


class UsageError(SymspotError, ValueError):
    """An option has a value that makes no sense."""


class DrawingError(SymspotError):
    """A drawing cannot be read."""


class ExampleError(SymspotError):
    """An example cannot be searched for."""


class StoreError(SymspotError):
    """An index is missing, damaged, or cannot be written."""


class ClusterError(SymspotError):
    """A cluster cannot be reached, or its workers cannot do the work."""
