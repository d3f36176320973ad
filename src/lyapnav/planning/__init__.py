"""From a goal to a route."""
