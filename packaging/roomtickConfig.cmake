# find_package(roomtick): the targets roomtick::client, ::server and ::rules, and roomtick_schema().
include(${CMAKE_CURRENT_LIST_DIR}/Sodium.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Schema.cmake)
