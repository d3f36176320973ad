"""The built-in SLAM, and localisation in a saved map."""
