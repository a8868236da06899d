"""A library of models: name a symbol by the one that fits, or rank those that are related to it."""
