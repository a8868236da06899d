"""The off-line stage: drawings in, an index out."""
