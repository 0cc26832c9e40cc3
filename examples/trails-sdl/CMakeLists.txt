cmake_minimum_required(VERSION 3.21)
project(trails-sdl C)

# A project of your own gets Roomtick from FetchContent or find_package: see docs/installing.md.
if(NOT TARGET roomtick::client)
  add_subdirectory(../.. roomtick)
endif()
find_package(SDL2 REQUIRED)

# The rules are linked in, so that the player's own bike is predicted.
set(game ${CMAKE_CURRENT_SOURCE_DIR}/../../games/trails)
file(GLOB rules CONFIGURE_DEPENDS ${game}/*.c)
add_executable(trails-sdl main.c draw.c ${rules})
roomtick_schema(trails-sdl ${game}/trails.schema)
target_include_directories(trails-sdl PRIVATE ${game})
target_link_libraries(trails-sdl PRIVATE roomtick::client SDL2::SDL2)
