<?xml version="1.0"?>
<package format="3">
  <name>irobot_create_msgs</name>
  <version>0.0.0</version>
  <description>The part of irobot_create_msgs that lyapnav uses, wire-compatible, for the ROS wheels</description>
  <maintainer email="maintainers@lyapnav.example">The lyapnav maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
