"""The `lyapnav` command."""
