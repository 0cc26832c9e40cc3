# Finds libsodium, as roomtick::sodium. It needs no pkg-config, which Windows seldom has.
if(NOT TARGET roomtick::sodium)
  find_path(SODIUM_INCLUDE_DIR sodium.h)
  find_library(SODIUM_LIBRARY NAMES sodium libsodium)
  if(NOT SODIUM_INCLUDE_DIR OR NOT SODIUM_LIBRARY)
    message(FATAL_ERROR "Roomtick needs libsodium. Install it (on Debian, libsodium-dev), or give "
                        "its folder in CMAKE_PREFIX_PATH.")
  endif()
  add_library(roomtick::sodium UNKNOWN IMPORTED GLOBAL)
  set_target_properties(roomtick::sodium PROPERTIES
    IMPORTED_LOCATION ${SODIUM_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SODIUM_INCLUDE_DIR})
endif()
