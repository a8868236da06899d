"""The errors of searching through a node."""

from indexer.errors import StoreError, SymspotError


class NodeError(SymspotError):
    """A node cannot be reached, refuses the request, or fails."""


class StaleError(StoreError):
    """A node no longer holds the commit that some hits came from."""
