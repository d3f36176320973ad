"""From a route to a chain of subgoals whose ROAs are clear of what the lidar sees."""
