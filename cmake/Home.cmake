# The build folder is laid out as the installed PREFIX/lib/roomtick is: see src/net/home.h.
set(ROOMTICK_HOME lib/roomtick)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/roomtick.version CONTENT "${PROJECT_VERSION}\n")
set_property(SOURCE src/net/home.c PROPERTY COMPILE_DEFINITIONS
             RT_CONFIGURED_HOME="${CMAKE_INSTALL_PREFIX}/${ROOMTICK_HOME}")

# These are links in the build folder, and copies once installed.
set(ROOMTICK_HOME_SOURCES include src templates web/tools web/wasm)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/web)
foreach(folder ${ROOMTICK_HOME_SOURCES} node_modules)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${folder} SYMBOLIC)
endforeach()
