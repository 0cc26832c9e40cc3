# roomtick_schema(TARGET SCHEMA): generates NAME.h and NAME.ts from NAME.schema, and sets TARGET up
# to include the header and to compile rules.
function(roomtick_schema target schema)
  if(ROOMTICK_GENERATOR)
    set(generate ${ROOMTICK_GENERATOR})
  elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    find_program(generate roomtick-gen NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
    if(NOT generate)
      message(FATAL_ERROR "To cross-compile, set ROOMTICK_GENERATOR to a roomtick-gen that runs here.")
    endif()
  else()
    set(generate roomtick::gen)
  endif()

  get_filename_component(schema ${schema} ABSOLUTE)
  get_filename_component(name ${schema} NAME_WE)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${schema})
  get_filename_component(folder ${folder} DIRECTORY)
  string(REGEX REPLACE "\\.\\.|:" "_" folder "${folder}")
  set(out ${PROJECT_BINARY_DIR}/generated/${folder})
  string(MAKE_C_IDENTIFIER generate_${folder}_${name} generator)
  if(NOT TARGET ${generator})
    add_custom_command(
      OUTPUT ${out}/${name}.stamp
      BYPRODUCTS ${out}/${name}.h ${out}/${name}.ts
      COMMAND ${generate} ${schema} --out ${out} --c ${name}.h --ts ${name}.ts
      COMMAND ${CMAKE_COMMAND} -E touch ${out}/${name}.stamp
      DEPENDS ${generate} ${schema}
      COMMENT "Generating ${name}.h and ${name}.ts"
      VERBATIM)
    add_custom_target(${generator} DEPENDS ${out}/${name}.stamp)
  endif()
  add_dependencies(${target} ${generator})
  target_include_directories(${target} PRIVATE ${out})
  # target_link_libraries would force one of its two signatures on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES roomtick::rules)
endfunction()
