"""The on-line stage: an example in, hits out."""
