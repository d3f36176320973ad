"""ROS 2 navigation with a shielded learned controller and a Lyapunov monitor."""
