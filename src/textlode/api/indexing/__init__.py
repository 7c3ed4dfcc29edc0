"""What an ``Index`` does to change its documents: add, update and embed."""
