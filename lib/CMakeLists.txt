benchlane_library(base base)
benchlane_library(analysis analysis base spec_proto)
benchlane_library(trace trace analysis profile_proto nlohmann_json::nlohmann_json)
benchlane_library(source source base spec_proto)
benchlane_library(format format base spec_proto nlohmann_json::nlohmann_json)
benchlane_library(rpc rpc base services nlohmann_json::nlohmann_json)

benchlane_library(spec spec base spec_proto)
file(GLOB presets CONFIGURE_DEPENDS spec/presets/*.yaml)
benchlane_embed(presets.inc ${presets})

if(NOT BENCHLANE_CLIENT_ONLY)
  benchlane_library(log log base spdlog::spdlog)
endif()
