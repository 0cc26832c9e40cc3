set(game ${PROJECT_SOURCE_DIR}/games/trails)
file(GLOB rules CONFIGURE_DEPENDS ${game}/*.c)

target_sources(trails_rules_test PRIVATE ${rules})
target_sources(trails_credits_test PRIVATE ${rules})

# The client links the rules in order to predict its own bike.
add_executable(trails_client native/client.c ${rules})
target_link_libraries(trails_client PRIVATE roomtick_udp)
target_compile_options(trails_client PRIVATE ${ROOMTICK_WARNINGS})
set_target_properties(trails_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(target trails_rules_test trails_credits_test trails_client)
  target_include_directories(${target} PRIVATE ${game})
  roomtick_schema(${target} ${game}/trails.schema)
endforeach()
