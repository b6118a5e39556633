benchlane_library(base base)
benchlane_library(cli cli base CLI11::CLI11)
benchlane_library(vendors vendors base spec_proto)
benchlane_library(stats stats base spec_proto)
benchlane_library(metrics "metrics;metrics/formats;metrics/load" stats messages nlohmann_json::nlohmann_json)
benchlane_library(facts facts base messages)
benchlane_library(verdict verdict facts metrics history_messages verdict_messages)
benchlane_library(trace "trace;trace/nsight" metrics profile_proto SQLite::SQLite3
                  nlohmann_json::nlohmann_json)
benchlane_library(import import base history_messages nlohmann_json::nlohmann_json ${CSV_LIBRARY})
benchlane_library(secrets secrets base spec_proto nlohmann_json::nlohmann_json)
benchlane_library(source source secrets spec_proto source_messages)
benchlane_library(format format base spec_proto nlohmann_json::nlohmann_json)
benchlane_library(http http base)
target_include_directories(http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_compile_definitions(http PRIVATE BENCHLANE_CURL="$<IF:$<PLATFORM_ID:Darwin>,libcurl.4.dylib,libcurl.so.4>")
benchlane_library(rpc rpc base services nlohmann_json::nlohmann_json)

benchlane_library(spec spec metrics secrets vendors spec_proto)
file(GLOB presets CONFIGURE_DEPENDS spec/presets/*.yaml)
benchlane_embed(presets.inc ${presets})

if(NOT BENCHLANE_CLIENT_ONLY)
  benchlane_library(log log base)
endif()

# What a program links to carry its own C++ runtime.
add_library(own_runtime INTERFACE)
if(BENCHLANE_STATIC)
  add_library(newer_calls OBJECT glibc/newer_calls.cc)
  target_link_libraries(own_runtime INTERFACE $<TARGET_OBJECTS:newer_calls>)
  target_link_options(own_runtime INTERFACE -static-libstdc++ -static-libgcc
                      LINKER:--wrap=arc4random,--wrap=_dl_find_object)
endif()
