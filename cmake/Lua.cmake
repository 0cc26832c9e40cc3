# The scripts that Redis runs. src/FOLDER/NAME.lua becomes "FOLDER/NAME.lua.inc", the initialiser of
# a C array of its characters. That happens while configuring, so that a linter finds it too.
file(GLOB lua_scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*/*.lua)
foreach(script ${lua_scripts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${script})
  file(READ src/${script} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," characters "${digits}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lua/${script}.inc CONTENT "${characters}\n")
endforeach()
target_include_directories(rt_server PRIVATE ${PROJECT_BINARY_DIR}/lua)
