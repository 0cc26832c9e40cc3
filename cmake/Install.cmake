# What `cmake --install` lays out. docs/installing.md describes it.
include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/packaging)

set_target_properties(roomtick_rules PROPERTIES EXPORT_NAME rules)
set_target_properties(roomtick_udp PROPERTIES EXPORT_NAME client)
set_target_properties(roomtick_gen PROPERTIES EXPORT_NAME gen)
install(TARGETS roomtick_rules roomtick_udp roomtick_gen EXPORT roomtick
        ARCHIVE DESTINATION lib RUNTIME DESTINATION bin)
install(DIRECTORY include/roomtick DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/roomtick RENAME copyright)

install(EXPORT roomtick NAMESPACE roomtick:: DESTINATION lib/cmake/roomtick FILE Targets.cmake)
write_basic_package_version_file(${staged}/roomtickConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES packaging/roomtickConfig.cmake ${staged}/roomtickConfigVersion.cmake cmake/Schema.cmake
              cmake/Sodium.cmake DESTINATION lib/cmake/roomtick)

# roomtick_pkg_config(NAME DESCRIPTION REQUIRES LIBRARIES)
function(roomtick_pkg_config name description requires libraries)
  list(JOIN ROOMTICK_EXACT_MATHS " " flags)
  configure_file(packaging/roomtick.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
set(requires libsodium)
set(libraries "-L\${prefix}/lib -lroomtick_udp")
if(ROOMTICK_WEBSOCKET)
  string(APPEND requires " libwebsockets")
endif()
if(WIN32)
  string(APPEND libraries " -lws2_32")
endif()
roomtick_pkg_config(roomtick-client "Roomtick's client" "${requires}" "${libraries}")

if(NOT ROOMTICK_SERVER)
  return()
endif()

# The library promises no stable ABI, so it stays off the system's search path.
set(home "\${prefix}/${ROOMTICK_HOME}")
roomtick_pkg_config(roomtick "Roomtick's server, and its client with WebSocket" ""
                    "-L${home} -Wl,-rpath,${home} -lroomtick")
set_target_properties(roomtick_server PROPERTIES EXPORT_NAME server)
install(TARGETS roomtick_server EXPORT roomtick DESTINATION ${ROOMTICK_HOME})
install(TARGETS roomtick DESTINATION ${ROOMTICK_HOME})

file(MAKE_DIRECTORY ${staged}/links)
file(CREATE_LINK ../${ROOMTICK_HOME}/roomtick ${staged}/links/roomtick SYMBOLIC)
install(FILES ${staged}/links/roomtick DESTINATION bin)

install(FILES ${PROJECT_BINARY_DIR}/roomtick.version DESTINATION ${ROOMTICK_HOME})
install(DIRECTORY ${PROJECT_BINARY_DIR}/games DESTINATION ${ROOMTICK_HOME}
        PATTERN .built EXCLUDE PATTERN .roomtick EXCLUDE)
if(ROOMTICK_WEB)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/web ${PROJECT_BINARY_DIR}/admin DESTINATION ${ROOMTICK_HOME}
          OPTIONAL PATTERN tools EXCLUDE PATTERN wasm EXCLUDE)
  install(DIRECTORY web/tools web/wasm DESTINATION ${ROOMTICK_HOME}/web USE_SOURCE_PERMISSIONS
          PATTERN build-sdk.mjs EXCLUDE PATTERN tsconfig.json EXCLUDE)
  install(DIRECTORY include templates DESTINATION ${ROOMTICK_HOME}
          PATTERN build EXCLUDE PATTERN .roomtick EXCLUDE PATTERN *.generated.ts EXCLUDE)
  install(DIRECTORY src/base src/schema DESTINATION ${ROOMTICK_HOME}/src)
endif()
install(DIRECTORY docs DESTINATION share/doc/roomtick)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/roomtick)
install(DIRECTORY deploy DESTINATION share/doc/roomtick)

include(cmake/Debian.cmake)
