"""The index, and the jobs that join it to readers and models."""
