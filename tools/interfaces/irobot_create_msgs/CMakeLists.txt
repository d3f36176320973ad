cmake_minimum_required(VERSION 3.21)
project(irobot_create_msgs)
set(dependencies action_msgs builtin_interfaces std_msgs)
include(../interfaces.cmake)
