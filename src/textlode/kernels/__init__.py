"""What compiled code is made of: its decorators, pointers, vectors, strings and sparse rows."""
