# A round sweeping robot. Metres, radians, seconds.
radius: 0.17
max_speed: 0.46
max_turn_rate: 1.9
acceleration: 0.9
turn_acceleration: 7.0
track: 0.235
delay: 0.1
lidar: {beams: 360, rate: 10, range_min: 0.15, range_max: 12.0}
