# The trip to the charger with no map: the robot draws one on the way.
robot: sweeper
world: ../maps/home.yaml
localisation: slam
start: [0.7, 6.4, -1.57]
goal: [9.56, 3.75, 0.0]     # nose to the charger
obstacles:                  # sitting cats
  - {at: [5.5, 3.1], radius: 0.14}
  - {at: [8.3, 3.95], radius: 0.12}
actors:                     # walking cats
  - {radius: 0.13, speed: 0.2, route: [[2.9, 1.0], [3.4, 2.5], [4.2, 2.9]]}
  - {radius: 0.12, speed: 0.15, route: [[4.4, 6.5], [5.4, 6.5]]}
timeout: 180
