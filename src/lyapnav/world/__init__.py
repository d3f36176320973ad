"""What every component agrees on: geometry, maps, scans, the robot and the messages."""
