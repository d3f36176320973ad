# Gazebo Ionic with its Python bindings, and Mesa to render the lidar without a GPU.
channels: [conda-forge]
dependencies:
  - python=3.11
  - gz-sim9=9.5
  - gz-transport14-python=14.1
  - gz-msgs11-python=11.1
  - mesalib=26.2
  - pip
