benchlane_library(client_link link rpc source spec)
benchlane_library(client_view view client_link format)
benchlane_library(client_commands commands client_view analysis CLI11::CLI11)
benchlane_program(benchlane client_commands)
