# A user's project, into which the tests copy dots.schema and dots.c.
cmake_minimum_required(VERSION 3.21)
project(mine C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(roomtick GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(roomtick)
else()
  find_package(roomtick 0.1 REQUIRED)
endif()

add_executable(client client.c dots.c)
roomtick_schema(client dots.schema)
target_link_libraries(client roomtick::client)

if(TARGET roomtick::server)
  add_executable(server server.c dots.c)
  roomtick_schema(server dots.schema)
  target_link_libraries(server roomtick::server)
endif()
