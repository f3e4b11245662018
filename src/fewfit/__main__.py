"""Makes `python -m fewfit` the command line."""

from fewfit.cli import main

main()
