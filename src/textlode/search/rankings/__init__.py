"""How matches are scored, one ranking a file."""
