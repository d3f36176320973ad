"""Training. The only part that needs torch."""
