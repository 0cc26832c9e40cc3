# The same game twice: the second build behaves differently.
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tally.schema)
roomtick_game(tally ${schema} ${CMAKE_CURRENT_BINARY_DIR}/tally tally_rules.c)
roomtick_game(other_tally ${schema} ${CMAKE_CURRENT_BINARY_DIR}/other_tally tally_rules.c)
target_compile_definitions(game_other_tally PRIVATE STRIDE=0.25F)

# It loads games, so it exports all of the room's calls.
add_executable(replay_record tool/record.c studio.c $<TARGET_OBJECTS:rt_client>)
target_include_directories(replay_record PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(replay_record PRIVATE roomtick_library)
set_target_properties(replay_record PROPERTIES ENABLE_EXPORTS ON)
