# TurtleBot 3 Waffle and Waffle Pi. The blind zone is the LDS-02's and the range the LDS-01's, so it suits both.
footprint: [[0.069, 0.153], [-0.197, 0.153], [-0.197, -0.153], [0.069, -0.153]]
max_speed: 0.26
max_turn_rate: 1.81
acceleration: 1.0
turn_acceleration: 3.2
track: 0.287
delay: 0.1
lidar: {beams: 360, rate: 5, range_min: 0.16, range_max: 3.5, mount: [-0.064, 0.0, 0.0]}
