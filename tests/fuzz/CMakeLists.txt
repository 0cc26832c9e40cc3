# Each NAME_fuzz.c is a libFuzzer program. As a test it makes a short run from a fixed seed.
if(NOT ROOMTICK_FUZZ)
  return()
endif()

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
if(NOT TARGET rtc_caller)
  list(FILTER sources EXCLUDE REGEX "/rtc_[a-z]*_fuzz")
endif()
file(GLOB schemas CONFIGURE_DEPENDS *.schema)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE roomtick_library)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  foreach(schema ${schemas})
    roomtick_schema(${name} ${schema})
  endforeach()
  add_dependencies(fuzzers ${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.corpus)
  set(runs $<IF:$<STREQUAL:${name},rtc_dtls_fuzz>,200,20000>) # each of its runs shakes hands
  add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=${runs} -max_total_time=8 ${name}.corpus)
endforeach()
file(COPY ../schema/kitchen.schema ../ready/heat.schema ../asks/ledger.schema
     DESTINATION schema_fuzz.corpus)

file(COPY unsorted_map.frames DESTINATION frame_fuzz.corpus)

set(quest ${PROJECT_SOURCE_DIR}/games/quest)
target_sources(quest_map_fuzz PRIVATE ${quest}/kinds.c ${quest}/map.c ${quest}/paths.c)
roomtick_schema(quest_map_fuzz ${quest}/quest.schema)
file(COPY quest_map.json DESTINATION quest_map_fuzz.corpus)

target_sources(config_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/config.c
                                   ${PROJECT_SOURCE_DIR}/src/cli/flags.c)
file(COPY config.ini DESTINATION config_fuzz.corpus)

if(TARGET rtc_caller)
  target_link_libraries(rtc_dtls_fuzz PRIVATE rtc_caller)
  file(COPY rtc_steps.bin DESTINATION rtc_dtls_fuzz.corpus)
  file(COPY rtc_offer.sdp DESTINATION rtc_sdp_fuzz.corpus)
endif()
