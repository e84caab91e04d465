cmake_minimum_required(VERSION 3.20)
project(parameter_server CXX)

find_package(fabricsim REQUIRED)
add_executable(parameter_server parameter_server.cpp)
target_link_libraries(parameter_server PRIVATE fabricsim::fabricsim)
