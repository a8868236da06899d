"""The node's operations on a library of models."""

from retrieval.recognition.operations import model_files, recognize, similar

OPERATIONS = [model_files, recognize, similar]
