# Each bundled game's page (target page_NAME), built by the command that users have.
if(NOT ROOMTICK_WEB)
  return()
endif()

file(GLOB game_tools CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/tools/game/*.mjs)
set(sdk ${PROJECT_BINARY_DIR}/web)
foreach(name ${ROOMTICK_GAMES})
  set(folder ${PROJECT_SOURCE_DIR}/games/${name})
  set(out ${PROJECT_BINARY_DIR}/games/${name})
  file(GLOB main CONFIGURE_DEPENDS ${folder}/web/main.ts)
  if(NOT main)
    continue()
  endif()
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${folder}/*)
  list(FILTER inputs EXCLUDE REGEX "\\.generated\\.ts$|/games/${name}/(\\.roomtick|build)/")
  add_custom_command(
    OUTPUT ${out}/.built
    BYPRODUCTS ${out}/web/main.js
    COMMAND roomtick build ${folder} --out ${out} --page-only
    DEPENDS roomtick ${sdk}/roomtick.wasm ${sdk}/index.js ${game_tools} ${inputs}
    COMMENT "Building the page of ${name}")
  add_custom_target(page_${name} ALL DEPENDS ${out}/.built)
  add_dependencies(page_${name} web_runtime game_${name})
endforeach()
