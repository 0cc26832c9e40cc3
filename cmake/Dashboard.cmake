# The dashboard's page, in BUILD/admin (target dashboard). The playground bundles the SDK.
if(NOT ROOMTICK_WEB)
  return()
endif()
set(admin ${PROJECT_SOURCE_DIR}/web/admin)
set(admin_out ${PROJECT_BINARY_DIR}/admin)
file(GLOB admin_sources CONFIGURE_DEPENDS ${admin}/*)
add_custom_command(
  OUTPUT ${admin_out}/main.js
  COMMAND ${PROJECT_SOURCE_DIR}/node_modules/.bin/esbuild ${admin}/main.ts ${admin}/main.css
          --outdir=${admin_out} --alias:roomtick=${sdk}/index.js --bundle --minify --format=esm
          --target=es2022 --log-level=warning
  COMMAND ${CMAKE_COMMAND} -E copy ${admin}/index.html ${admin}/icon.svg ${sdk}/roomtick.wasm
          ${admin_out}
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/node_modules/uplot/LICENSE
          ${admin_out}/uplot-licence.txt
  DEPENDS ${admin_sources} ${sdk}/index.js ${sdk}/roomtick.wasm
  COMMENT "Building the dashboard"
  VERBATIM)
add_custom_target(dashboard ALL DEPENDS ${admin_out}/main.js)
add_dependencies(dashboard web_runtime)
