"""Gazebo's files, made from a profile and a scenario. Nothing here needs Gazebo.

`world.write_world(scenario, folder)` writes a world with the robot in it, `robot.robot_urdf(robot)` describes that
robot to RViz and robot_state_publisher, and config/bridge.yaml lists its topics.
"""
