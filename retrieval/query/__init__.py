"""A file or a box to the template and the probes of an example."""
