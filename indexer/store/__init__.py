"""Manifest, shards and the search cache: the only code that knows the format."""
