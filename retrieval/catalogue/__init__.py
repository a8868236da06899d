"""What recurs in a collection, with no example given: the families of a folder and the symbols of an index."""
