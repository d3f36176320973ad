# TurtleBot 4, or a Create 3 with an RPLidar A1, with the base's safety limits on.
radius: 0.171
max_speed: 0.306
max_turn_rate: 1.9
acceleration: 0.9
turn_acceleration: 7.7
track: 0.233
delay: 0.1
lidar: {beams: 720, rate: 5.5, range_min: 0.15, range_max: 12.0, mount: [-0.04, 0.0, 1.5708]}
