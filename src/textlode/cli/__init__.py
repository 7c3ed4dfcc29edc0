"""The command line. Each command parses its arguments, calls the API and shows the result."""

from textlode.cli.app import main

__all__ = ["main"]
