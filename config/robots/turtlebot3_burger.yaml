# TurtleBot 3 Burger. The blind zone is the LDS-02's and the range the LDS-01's, so it suits both.
footprint: [[0.038, 0.089], [-0.102, 0.089], [-0.102, -0.089], [0.038, -0.089]]
max_speed: 0.22
max_turn_rate: 2.75
acceleration: 1.0
turn_acceleration: 3.2
track: 0.16
delay: 0.1
lidar: {beams: 360, rate: 5, range_min: 0.16, range_max: 3.5, mount: [-0.032, 0.0, 0.0]}
