"""The workbench: a JSON API over one index, and the page that uses it."""
