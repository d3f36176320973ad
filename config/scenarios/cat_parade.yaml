# The cat parade of the HiSaRL paper: a straight 6 m run, with 30 cm between the body and a row of cats on either side.
robot: sweeper
map: ../maps/hall.yaml
start: [1.0, 0.9, 0.0]
goal: [7.0, 0.9]
obstacles:
  - {at: [1.5, 0.28], radius: 0.15}
  - {at: [2.0, 0.28], radius: 0.15}
  - {at: [2.5, 0.28], radius: 0.15}
  - {at: [3.0, 0.28], radius: 0.15}
  - {at: [3.5, 0.28], radius: 0.15}
  - {at: [4.0, 0.28], radius: 0.15}
  - {at: [4.5, 0.28], radius: 0.15}
  - {at: [5.0, 0.28], radius: 0.15}
  - {at: [5.5, 0.28], radius: 0.15}
  - {at: [6.0, 0.28], radius: 0.15}
  - {at: [6.5, 0.28], radius: 0.15}
  - {at: [1.5, 1.52], radius: 0.15}
  - {at: [2.0, 1.52], radius: 0.15}
  - {at: [2.5, 1.52], radius: 0.15}
  - {at: [3.0, 1.52], radius: 0.15}
  - {at: [3.5, 1.52], radius: 0.15}
  - {at: [4.0, 1.52], radius: 0.15}
  - {at: [4.5, 1.52], radius: 0.15}
  - {at: [5.0, 1.52], radius: 0.15}
  - {at: [5.5, 1.52], radius: 0.15}
  - {at: [6.0, 1.52], radius: 0.15}
  - {at: [6.5, 1.52], radius: 0.15}
timeout: 60
