# Sweep the whole home, round a footstool and two sleeping cats that are not on the map, and return to the charger.
robot: sweeper
map: ../maps/home.yaml
task: sweep
start: [9.56, 3.75, 3.14]
goal: [9.56, 3.75, 0.0]     # nose to the charger
obstacles:
  - {at: [5.5, 3.1], radius: 0.14}
  - {at: [7.4, 5.6], radius: 0.12}
  - {at: [3.6, 2.2], radius: 0.2}
timeout: 1800
