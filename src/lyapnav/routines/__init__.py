"""Routines as timed automata: recognise motions, learn their timing, check the model and monitor against it."""
