"""The networks, their weights, and the regions of attraction (ROAs) that V defines."""
