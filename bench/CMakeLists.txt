# The benchmarks' C programs. `bench_programs` builds them into bench/ under the build folder.
cmake_minimum_required(VERSION 3.16)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(roomtick_bench C)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release)
    endif()
    add_compile_options(-Wall -Wextra -Werror)
endif()

add_library(bench_common STATIC EXCLUDE_FROM_ALL native/common.c)
target_compile_features(bench_common PUBLIC c_std_11)
target_compile_definitions(bench_common PUBLIC _GNU_SOURCE)
target_link_libraries(bench_common PUBLIC m)
set_target_properties(bench_common PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_custom_target(bench_programs)

function(add_bench_program name library)
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${ARGN})
    target_compile_options(bench_${name} PRIVATE ${ROOMTICK_WARNINGS})
    target_link_libraries(bench_${name} PRIVATE bench_common ${library})
    set_target_properties(bench_${name} PROPERTIES
        OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
    add_dependencies(bench_programs bench_${name})
endfunction()

add_bench_program(floor m native/floor.c)
add_bench_program(relay m native/relay.c)

# Linked by name, so that only these two targets, and not configuring, need libenet-dev.
add_bench_program(enet_arena enet native/enet_arena.c)
add_bench_program(enet_lossy enet native/enet_lossy.c)

if(NOT TARGET roomtick)
    return()
endif()

# add_bench_game(NAME SCHEMA SOURCE [OLD NEW]...) builds NAME.so, and leaves its schema in the
# folder NAME, with each OLD replaced.
function(add_bench_game name schema source)
    file(READ ${schema} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
    while(ARGN)
        list(POP_FRONT ARGN old new)
        string(REPLACE ${old} ${new} text "${text}")
    endwhile()
    get_filename_component(file ${schema} NAME)
    set(copy ${CMAKE_BINARY_DIR}/bench/${name}/${file})
    file(CONFIGURE OUTPUT ${copy} CONTENT "${text}" @ONLY)
    roomtick_game(${name} ${copy} ${CMAKE_BINARY_DIR}/bench ${source})
    set_target_properties(game_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(bench_programs game_${name})
endfunction()

function(add_bench_load name schema)
    add_bench_program(${name}_load roomtick_library ${ARGN})
    roomtick_schema(bench_${name}_load ${schema})
    target_include_directories(bench_${name}_load PRIVATE ${PROJECT_SOURCE_DIR}/src)
endfunction()

set(arena ../games/arena/arena)
add_bench_game(crowd roomtick/crowd.schema ${arena}.c)
add_bench_game(tables roomtick/tables.schema roomtick/tables.c)
add_bench_game(lossy roomtick/lossy.schema roomtick/lossy.c)
target_link_libraries(game_lossy PRIVATE bench_common)
add_dependencies(bench_programs game_arena)

add_bench_load(arena ../games/arena/arena.schema roomtick/load.c roomtick/world_player.c)
add_bench_load(crowd roomtick/crowd.schema roomtick/load.c roomtick/world_player.c)
add_bench_load(tables roomtick/tables.schema roomtick/load.c roomtick/tables_player.c)
add_bench_load(joins ../games/arena/arena.schema roomtick/joins.c)
add_bench_load(lossy roomtick/lossy.schema roomtick/lossy_clients.c)
target_compile_definitions(game_crowd PRIVATE CROWD=4096)
target_compile_definitions(bench_crowd_load PRIVATE CROWD)

add_bench_game(arena_60 ${arena}.schema ${arena}.c "tick 30" "tick 60")
add_bench_game(arena_128 ${arena}.schema ${arena}.c "tick 30" "tick 128")
add_bench_game(crowd_large roomtick/crowd.schema ${arena}.c "max 10000" "max 100000" 4096 12952)
target_compile_definitions(game_crowd_large PRIVATE CROWD=12952)
add_bench_game(solitaire roomtick/tables.schema roomtick/tables.c "seats 2" "seats 1")
add_bench_game(flock shapes/flock.schema shapes/flock.c)
add_bench_game(flock_large shapes/flock.schema shapes/flock.c "max 64" "max 2048")
add_bench_game(papers shapes/papers.schema shapes/papers.c)
add_bench_game(papers_large shapes/papers.schema shapes/papers.c "max 4096" "max 262144"
               "max 32 of" "max 2048 of" "Sheet max 16" "Sheet max 1024")
add_bench_program(frames roomtick_library shapes/frames.c)

if(TARGET rtc_caller)
    add_bench_load(arena_webrtc ../games/arena/arena.schema roomtick/load.c roomtick/world_player.c
                   roomtick/webrtc.c)
    target_compile_definitions(bench_arena_webrtc_load PRIVATE WEBRTC)
    target_link_libraries(bench_arena_webrtc_load PRIVATE rtc_caller)
endif()

add_bench_program(matchmaker roomtick_library matchmaker.c)
add_bench_program(store roomtick_library store.c store_requests.c)
add_bench_program(stock roomtick_library interfaces-suites/stock.c store_requests.c)
add_bench_program(ledger_players roomtick_library ledger/players.c)
# It loads games, so it exports all of the room's calls.
add_bench_program(record roomtick_library ../tests/replay/tool/record.c ../tests/replay/studio.c
                  $<TARGET_OBJECTS:rt_client>)
set_target_properties(bench_record PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(bench_record PRIVATE ${PROJECT_SOURCE_DIR}/tests)
foreach(name matchmaker store stock ledger_players record)
    target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()

add_bench_program(spent m interfaces-suites/spent.c)
add_custom_target(bench_interfaces DEPENDS bench_stock bench_record bench_spent game_crowd)
