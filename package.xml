<?xml version="1.0"?>
<package format="3">
  <name>lyapnav</name>
  <version>0.1.0</version>
  <description>ROS 2 navigation with a shielded learned controller and a Lyapunov monitor</description>
  <maintainer email="maintainers@lyapnav.example">The lyapnav maintainers</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
