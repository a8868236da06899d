"""The retrieval node."""
