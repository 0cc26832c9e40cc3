cmake_minimum_required(VERSION 3.20)
project(roomtick VERSION 0.1.0 LANGUAGES C)

option(ROOMTICK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ROOMTICK_WERROR "Treat warnings in the source as errors" OFF)
option(ROOMTICK_TESTS "Build the tests" OFF)
option(ROOMTICK_FUZZ "Build the fuzzers; needs clang" OFF)
option(ROOMTICK_WEB "Build the WebAssembly, the TypeScript SDK and the games' pages" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds round differently, and rooms must agree to the bit on every machine.
add_compile_options(-ffp-contract=off -fno-math-errno)
if(ROOMTICK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O3>)
endif()
if(ROOMTICK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
set(ROOMTICK_WARNINGS -Wall -Wextra $<$<BOOL:${ROOMTICK_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(websockets REQUIRED IMPORTED_TARGET libwebsockets)
pkg_check_modules(server REQUIRED IMPORTED_TARGET jansson libzstd sqlite3 libjwt libcurl hiredis inih)

file(GLOB core_sources CONFIGURE_DEPENDS src/base/*.c src/schema/*.c src/room/*.c src/sync/*.c
     src/link/*.c src/client/*.c)
file(GLOB server_sources CONFIGURE_DEPENDS src/ledger/*.c src/store/*.c src/replay/*.c
     src/lobby/*.c src/cluster/*.c src/testing/*.c
     src/dialects/*.c src/server/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)

function(roomtick_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE include src)
  target_compile_options(${name} PRIVATE ${ROOMTICK_WARNINGS} -fno-semantic-interposition)
  target_link_libraries(${name} PRIVATE PkgConfig::sodium PkgConfig::websockets PkgConfig::server)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
roomtick_objects(rt_client ${core_sources} src/net/client_socket.c src/net/url.c)
roomtick_objects(rt_websocket src/net/client_websocket.c src/net/websocket.c)
roomtick_objects(rt_udp_only src/net/client_udp_only.c)
roomtick_objects(rt_server ${server_sources} src/net/datagrams.c src/net/listen.c src/net/streams.c
                 src/net/swarm.c src/net/address.c src/net/files.c src/net/channel.c src/net/home.c)
roomtick_objects(rt_cli ${cli_sources})

# libroomtick.a has everything. libroomtick_udp.a is a client that needs only libsodium.
add_library(roomtick_library STATIC)
target_link_libraries(roomtick_library PRIVATE rt_client rt_websocket rt_server
                      PUBLIC PkgConfig::sodium PkgConfig::websockets PkgConfig::server m dl pthread)
set_target_properties(roomtick_library PROPERTIES OUTPUT_NAME roomtick)
add_library(roomtick_udp STATIC $<TARGET_OBJECTS:rt_client> $<TARGET_OBJECTS:rt_udp_only>)
target_link_libraries(roomtick_udp PUBLIC PkgConfig::sodium m)
target_include_directories(roomtick_library PUBLIC include)
target_include_directories(roomtick_udp PUBLIC include)

add_executable(roomtick)
target_link_libraries(roomtick PRIVATE rt_cli rt_client rt_websocket rt_server m dl pthread)
set_target_properties(roomtick PROPERTIES ENABLE_EXPORTS ON)

include(cmake/Home.cmake)
include(cmake/Rtc.cmake)
include(cmake/Games.cmake)
if(ROOMTICK_WEB)
  include(cmake/Web.cmake)
endif()
include(cmake/Dashboard.cmake)
include(cmake/Tools.cmake)
add_subdirectory(bench)
if(ROOMTICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
