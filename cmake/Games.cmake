# roomtick_game(NAME SCHEMA FOLDER SOURCE...): builds the target game_NAME as FOLDER/NAME.so. The
# program that loads it supplies Roomtick's calls.
function(roomtick_game name schema folder)
  add_library(game_${name} MODULE ${ARGN})
  roomtick_schema(game_${name} ${schema})
  target_compile_options(game_${name} PRIVATE ${ROOMTICK_WARNINGS} -fvisibility=hidden)
  set_target_properties(game_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

# Each games/NAME/NAME.schema is a bundled game, whose rules are the C files beside it.
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/games/*/*.schema)
foreach(schema ${schemas})
  get_filename_component(name ${schema} NAME_WE)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/games/${name}/*.c
       ${PROJECT_SOURCE_DIR}/games/${name}/dialects/*.c)
  roomtick_game(${name} ${schema} ${PROJECT_BINARY_DIR}/games/${name} ${sources})
  target_link_libraries(game_${name} PRIVATE jansson)
  # Rules may hold a JSON file of their folder, with .incbin.
  file(GLOB data CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/games/${name}/*.json)
  set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS ${data})
  list(APPEND ROOMTICK_GAMES ${name})
endforeach()
