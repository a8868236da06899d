"""`python -m symspot`."""

from symspot.cli import main

main()
