# Boost.Beast is headers only, so no command pays for loading an HTTP library.
find_package(Boost CONFIG REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as one script")
foreach(kind html css js svg)
  file(GLOB files CONFIGURE_DEPENDS web/*.${kind})
  benchlane_embed(ui_${kind}.inc ${files})
endforeach()
benchlane_embed(ui_chart.inc ${CHART_JS})

benchlane_library(client_ui_http http base Boost::headers)
# Apart, so that a change to a page compiles one small file.
set_source_files_properties(http/assets.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
benchlane_library(client_ui . client_ui_http client_compare client_history http)
