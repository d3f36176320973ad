std_msgs/Header header
HazardDetection[] detections
