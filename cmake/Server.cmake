# The program, and the libraries that hold both the server and the client.
pkg_check_modules(server REQUIRED IMPORTED_TARGET jansson libzstd sqlite3 libjwt libcurl hiredis inih)

file(GLOB server_sources CONFIGURE_DEPENDS src/ledger/*.c src/store/*.c src/replay/*.c src/lobby/*.c
     src/cluster/*.c src/testing/*.c src/dialects/*.c src/server/*.c src/net/*.c)
list(FILTER server_sources EXCLUDE REGEX "/src/net/(client_[a-z_]*|url|websocket)\\.c$")
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM cli_sources ${gen_sources})
roomtick_objects(rt_server ${server_sources})
roomtick_objects(rt_cli ${cli_sources})
target_link_libraries(rt_server PRIVATE PkgConfig::websockets PkgConfig::server)
target_link_libraries(rt_cli PRIVATE PkgConfig::websockets PkgConfig::server)
set(everything rt_client rt_websocket rt_server dl pthread)

add_library(roomtick_library STATIC)
target_link_libraries(roomtick_library PRIVATE ${everything}
                      PUBLIC roomtick_rules roomtick::sodium PkgConfig::websockets PkgConfig::server)
add_library(roomtick_server SHARED)
target_link_libraries(roomtick_server PRIVATE ${everything} PUBLIC roomtick_rules)
target_link_options(roomtick_server PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(roomtick_library roomtick_server PROPERTIES OUTPUT_NAME roomtick)
add_library(roomtick::server ALIAS roomtick_server)

add_executable(roomtick)
target_link_libraries(roomtick PRIVATE rt_cli rt_gen ${everything} m)
set_target_properties(roomtick PROPERTIES ENABLE_EXPORTS ON)

# The build folder is a home, in the sense of src/net/home.h.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/roomtick.version CONTENT "${PROJECT_VERSION}\n")
set_property(SOURCE src/net/home.c PROPERTY COMPILE_DEFINITIONS
             RT_CONFIGURED_HOME="${CMAKE_INSTALL_PREFIX}/${ROOMTICK_HOME}")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/web)
foreach(folder include src templates web/tools web/wasm node_modules)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${folder} SYMBOLIC)
endforeach()
