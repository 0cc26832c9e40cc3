# What needs only libsodium: roomtick::rules, roomtick::client and roomtick::gen.
file(GLOB core_sources CONFIGURE_DEPENDS src/base/*.c src/schema/*.c src/room/*.c src/sync/*.c
     src/link/*.c src/client/*.c)
roomtick_objects(rt_client ${core_sources} src/net/client_socket.c src/net/url.c)

add_library(roomtick_rules INTERFACE)
target_include_directories(roomtick_rules INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:include>)
target_compile_options(roomtick_rules INTERFACE ${ROOMTICK_EXACT_MATHS})
target_link_libraries(roomtick_rules INTERFACE m)

add_library(roomtick_udp STATIC $<TARGET_OBJECTS:rt_client>)
target_link_libraries(roomtick_udp PUBLIC roomtick_rules
                                   PRIVATE roomtick::sodium $<$<PLATFORM_ID:Windows>:ws2_32>)
if(ROOMTICK_SERVER OR ROOMTICK_WEBSOCKET)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(websockets REQUIRED IMPORTED_TARGET GLOBAL libwebsockets)
  roomtick_objects(rt_websocket src/net/client_websocket.c src/net/websocket.c)
  target_link_libraries(rt_websocket PRIVATE PkgConfig::websockets)
endif()
if(ROOMTICK_WEBSOCKET)
  target_sources(roomtick_udp PRIVATE $<TARGET_OBJECTS:rt_websocket>)
  target_link_libraries(roomtick_udp PRIVATE ${websockets_LINK_LIBRARIES} pthread)
else()
  roomtick_objects(rt_udp_only src/net/client_udp_only.c)
  target_sources(roomtick_udp PRIVATE $<TARGET_OBJECTS:rt_udp_only>)
endif()

set(gen_sources src/cli/gen.c src/cli/flags.c src/cli/schema_file.c)
list(TRANSFORM gen_sources PREPEND ${PROJECT_SOURCE_DIR}/)
roomtick_objects(rt_gen ${gen_sources})
if(WIN32)
  set_property(SOURCE src/cli/gen.c PROPERTY COMPILE_OPTIONS -include cli/alone/windows_files.h)
endif()
add_executable(roomtick_gen src/cli/alone/gen_main.c $<TARGET_OBJECTS:rt_gen>)
target_include_directories(roomtick_gen PRIVATE src)
target_link_libraries(roomtick_gen PRIVATE roomtick_udp)
set_target_properties(roomtick_gen PROPERTIES OUTPUT_NAME roomtick-gen)

add_library(roomtick::rules ALIAS roomtick_rules)
add_library(roomtick::client ALIAS roomtick_udp)
add_executable(roomtick::gen ALIAS roomtick_gen)
