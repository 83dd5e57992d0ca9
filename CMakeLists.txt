cmake_minimum_required(VERSION 3.28)
project(foldpost VERSION 0.2.0 LANGUAGES CXX)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

foreach(folder
    common/base common/os common/program common/crypto common/protocol common/net common/link
    common/delivery common/science common/runner common/xml common/server
    schema work_server collection_server client core admin examples packaging)
  add_subdirectory(${folder} objects/${folder})
endforeach()
add_subdirectory(bench/stampede objects/bench/stampede EXCLUDE_FROM_ALL)
add_subdirectory(bench/budgets objects/bench/budgets EXCLUDE_FROM_ALL)
add_subdirectory(bench/gpu objects/bench/gpu EXCLUDE_FROM_ALL)
add_subdirectory(bench/load objects/bench/load EXCLUDE_FROM_ALL)
add_subdirectory(bench/stats objects/bench/stats EXCLUDE_FROM_ALL)
add_subdirectory(tests objects/tests EXCLUDE_FROM_ALL)
