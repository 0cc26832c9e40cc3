pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# There are many programs to link, and lld takes half the time.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=lld has_lld)
if(has_lld)
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fuse-ld=lld>)
endif()

# Every tests/FOLDER/NAME_test.c is one cmocka program, FOLDER_NAME_test. It may include the header
# of any schema in its folder, and shares the folder's other C files.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source ${test_sources})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  file(GLOB shared CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER shared EXCLUDE REGEX "_test\\.c$")
  if(shared AND NOT TARGET ${folder}_shared)
    add_library(${folder}_shared STATIC ${shared})
  endif()
  add_executable(${folder}_${name} ${source})
  # Optimising a test's own code takes longer than it saves.
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O0>)
  file(GLOB schemas CONFIGURE_DEPENDS ${folder}/*.schema)
  foreach(target ${folder}_${name} ${folder}_shared)
    if(TARGET ${target})
      target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
      target_link_libraries(${target} PRIVATE roomtick_library PkgConfig::cmocka)
      foreach(schema ${schemas})
        roomtick_schema(${target} ${schema})
      endforeach()
    endif()
  endforeach()
  if(shared)
    target_link_libraries(${folder}_${name} PRIVATE ${folder}_shared)
  endif()
  add_test(NAME ${folder}_${name} COMMAND ${folder}_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB nested CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file ${nested})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# Every tests/FOLDER/NAME.test.mjs drives the built programs as a user would.
if(ROOMTICK_WEB)
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.test.mjs)
  foreach(script ${scripts})
    string(REGEX REPLACE "(.*)/(.*)\\.test\\.mjs" "\\1_\\2" name ${script})
    add_test(NAME ${name} COMMAND node --test tests/${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT ROOMTICK=$<TARGET_FILE:roomtick> TIMEOUT 300
                                            COST 10) # they start first, so that none ends last alone
  endforeach()
endif()
