"""What jobs take in and give out: a command's sources, lists and model files; results as tables and files."""
