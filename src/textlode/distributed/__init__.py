"""The same builders, searchers and models, on a Ray cluster. Ray schedules, carries and restarts the work."""
