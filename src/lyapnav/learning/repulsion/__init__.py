"""Training the learned repulsion."""
