# A project that uses an installed nsnt.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(nsnt 0.1 REQUIRED)

add_executable(remote remote.cc)
target_link_libraries(remote PRIVATE nsnt::client)

add_executable(local local.cc)
target_link_libraries(local PRIVATE nsnt::core)
