"""Scenarios, and the simulators that run them."""
