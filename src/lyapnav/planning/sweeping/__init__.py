"""Sweeping a whole floor from its map: strokes, their order, and the job that drives them."""
