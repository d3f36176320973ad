<?xml version="1.0"?>
<robot name="robot">
  <material name="shell"><color rgba="0.1 0.45 0.85 1"/></material>
  <material name="black"><color rgba="0.1 0.1 0.1 1"/></material>
  <link name="base_link">
$visuals
  </link>
  <link name="lidar">
    <visual><geometry><cylinder radius="0.035" length="0.04"/></geometry><material name="black"/></visual>
  </link>
  <joint name="lidar_mount" type="fixed">
    <parent link="base_link"/>
    <child link="lidar"/>
    <origin xyz="$xyz" rpy="$rpy"/>
  </joint>
</robot>
