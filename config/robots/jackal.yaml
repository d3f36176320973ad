# Clearpath Jackal with a 270 degree lidar. It skids, so its track is 1.5 times the distance between its wheels.
footprint: [[0.254, 0.216], [-0.254, 0.216], [-0.254, -0.216], [0.254, -0.216]]
max_speed: 2.0
max_turn_rate: 4.0
acceleration: 4.0
turn_acceleration: 8.0
track: 0.564
delay: 0.05
lidar: {beams: 720, rate: 20, field_of_view: 4.7124, range_min: 0.1, range_max: 30.0}
