"""The errors of searching through other machines."""

from indexer.errors import StoreError, SymspotError


class NodeError(SymspotError):
    """A node or its cluster cannot be reached, refuses the request, or fails."""


class StaleError(StoreError):
    """A node no longer holds the commit that some hits came from."""
