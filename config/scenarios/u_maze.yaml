# The U-maze of the HiSaRL paper. The obstacle in the centre is really 0.5 m smaller on each side than the map says.
robot: sweeper
map: ../maps/u_maze.yaml
world: ../maps/u_maze_world.yaml
start: [0.7, 0.6, 0.0]
goal: [0.7, 3.6]
