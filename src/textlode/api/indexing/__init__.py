"""What an ``Index`` does to change its documents: add, sync with files, update, embed, and keep anchor text true."""
