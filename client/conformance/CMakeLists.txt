# Takes the client in as a user's project would.
cmake_minimum_required(VERSION 3.21)
project(conformance LANGUAGES CXX)

set(CHOICEBO_EXAMPLES ON)
add_subdirectory(../cpp choicebo)
add_executable(scenario scenario.cc)
target_link_libraries(scenario PRIVATE choicebo::choicebo)
