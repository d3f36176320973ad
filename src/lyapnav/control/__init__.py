"""From a chain to safe wheel commands."""
