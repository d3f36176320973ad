"""Adversarial noise on the simulated robot, and the shields to compare ours with. None of it drives a real one."""
