# The slow tests use these as a user would. They are built here too, so that they never go stale.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/trails-sdl trails-sdl)
target_compile_options(trails-sdl PRIVATE ${ROOMTICK_WARNINGS})

set(dots ${PROJECT_SOURCE_DIR}/examples/dots)
foreach(program client server)
  add_executable(packages_${program} project/${program}.c ${dots}/dots.c)
  roomtick_schema(packages_${program} ${dots}/dots.schema)
  target_link_libraries(packages_${program} PRIVATE roomtick::${program})
endforeach()
