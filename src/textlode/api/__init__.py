"""``Index``, and a module for each job that joins it to readers and models. docs/api.md is their reference."""
