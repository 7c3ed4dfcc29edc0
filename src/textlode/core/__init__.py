"""What every layer shares: errors, threads, progress, kernels' plumbing and the bases of models."""
