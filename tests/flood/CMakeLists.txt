foreach(name datagrams visitors)
  add_executable(flood_${name} native/${name}.c)
  target_include_directories(flood_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(flood_${name} PRIVATE roomtick_library)
endforeach()
roomtick_schema(flood_visitors ${PROJECT_SOURCE_DIR}/games/arena/arena.schema)

roomtick_game(brim games/brim.schema ${CMAKE_CURRENT_BINARY_DIR} games/brim.c)

# The soak's WebRTC clients. It runs without sanitizers.
if(TARGET bench_arena_webrtc_load AND NOT ROOMTICK_SANITIZE)
  add_dependencies(flood_visitors bench_arena_webrtc_load)
endif()
