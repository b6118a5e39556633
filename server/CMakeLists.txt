benchlane_library(server_coordinator "coordinator;fleet;scheduling;verdicts" db source spec verdict log pool_messages)
benchlane_library(server_storage "ingest;storage" server_coordinator source trace)
benchlane_library(server_tracking "alerts;background;inquiries;schedules" server_storage server_history
                  http nlohmann_json::nlohmann_json)
benchlane_library(server_history history db verdict secrets log)
benchlane_library(server_api api server_tracking server_history rpc history_service tracking_service
                  source_service pool_service verdict_service health_proto prometheus-cpp::pull ${LIBRARY_reflection})
benchlane_program(benchlane-server server_api CLI11::CLI11)
# prometheus-cpp comes only as a shared library, and one process must not have two C++ runtimes.
set_target_properties(benchlane-server PROPERTIES SHARED_RUNTIME ON)
