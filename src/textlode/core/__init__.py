"""What every layer shares: errors, threads, progress, files, display and protocols."""
