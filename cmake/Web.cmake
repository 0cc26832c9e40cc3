# The npm package in BUILD/web (target web_sdk).
find_program(NODE node REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(sdk ${PROJECT_BINARY_DIR}/web)
file(GLOB web_tools CONFIGURE_DEPENDS ${web}/tools/*.mjs)
file(GLOB web_scripts CONFIGURE_DEPENDS ${web}/src/*.ts ${web}/kit/*.ts ${web}/wallet/*.ts
     ${web}/*.json)
file(GLOB web_core CONFIGURE_DEPENDS ${web}/wasm/*.c include/roomtick/*.h src/base/*.h
     src/schema/*.h src/room/*.h src/sync/*.h src/link/*.h src/client/*.h)

function(roomtick_sdk_part part output)
  add_custom_command(
    OUTPUT ${sdk}/${output}
    COMMAND ${NODE} ${web}/tools/build-sdk.mjs ${part} ${sdk}
    DEPENDS ${web_tools} ${ARGN}
    COMMENT "Building the SDK's ${part}"
    VERBATIM)
endfunction()
roomtick_sdk_part(core roomtick.wasm ${core_sources} ${web_core})
roomtick_sdk_part(script index.js ${web_scripts})
roomtick_sdk_part(types types/src/index.d.ts ${web_scripts})
roomtick_sdk_part(package package.json ${sdk}/roomtick.wasm ${sdk}/index.js package.json)
add_custom_target(web_runtime DEPENDS ${sdk}/package.json)
add_custom_target(web_sdk ALL DEPENDS ${sdk}/types/src/index.d.ts)
add_dependencies(web_sdk web_runtime)

# The program holds the controls of a replay's page.
set_property(SOURCE src/replay/theatre.c APPEND PROPERTY OBJECT_DEPENDS ${web}/replay/index.html
                                                         ${web}/replay/controls.js)
