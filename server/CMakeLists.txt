benchlane_library(server_core core db spec analysis log)
benchlane_library(server_storage storage server_core source trace)
benchlane_library(server_api api server_storage rpc history_service tracking_service)
benchlane_program(benchlane-server server_api CLI11::CLI11)
