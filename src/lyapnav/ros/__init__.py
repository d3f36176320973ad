"""The ROS layer: the only code that imports rclpy or Gazebo's bindings."""
