# For `lyapnav bench patrol`: from the bedroom to the kitchen and back, past sitting cats that are not on the map.
robot: sweeper
map: ../maps/home.yaml
start: [0.7, 6.4, -1.57]
goal: [9.56, 3.75, 0.0]
obstacles:
  - {at: [5.5, 3.1], radius: 0.14}
  - {at: [8.3, 3.95], radius: 0.12}
timeout: 180
