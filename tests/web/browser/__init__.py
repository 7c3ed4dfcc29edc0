"""The workbench in a headless browser. The ``page`` fixture checks that no document's markup took effect."""
