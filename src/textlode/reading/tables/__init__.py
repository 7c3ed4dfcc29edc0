"""Tables, one document a row: from a file's bytes to typed columns, ids and text."""
