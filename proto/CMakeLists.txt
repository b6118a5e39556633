set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})

# A library of what protoc's `generator` (cpp or grpc) makes from the named files.
function(proto_library name generator suffix)
  set(sources)
  foreach(proto IN LISTS ARGN)
    set(input ${CMAKE_CURRENT_SOURCE_DIR}/benchlane/${proto}.proto)
    set(stem ${out}/benchlane/${proto}${suffix})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND ${PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --${generator}_out=${out}
              --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${input}
      DEPENDS ${input})
    list(APPEND sources ${stem}.cc)
  endforeach()
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PRIVATE -O1)
  target_include_directories(${name} SYSTEM PUBLIC ${out})
  target_link_libraries(${name} PUBLIC third_party)
endfunction()

proto_library(spec_proto cpp .pb v1/format v1/serving v1/spec v1/fleet v1/evidence)
proto_library(profile_proto cpp .pb v1/profile)
proto_library(telemetry_proto cpp .pb v1/telemetry)
proto_library(messages cpp .pb v1/model v1/user_service v1/agent_service disk/records)
proto_library(services grpc .grpc.pb v1/user_service v1/agent_service)
target_link_libraries(messages PUBLIC spec_proto profile_proto telemetry_proto)
target_link_libraries(services PUBLIC messages)

proto_library(history_messages cpp .pb v1/history)
proto_library(history_service grpc .grpc.pb v1/history)
target_link_libraries(history_messages PUBLIC spec_proto)
target_link_libraries(history_service PUBLIC history_messages)

proto_library(tracking_messages cpp .pb v1/tracking disk/tracking_records)
proto_library(tracking_service grpc .grpc.pb v1/tracking)
target_link_libraries(tracking_messages PUBLIC messages)
target_link_libraries(tracking_service PUBLIC tracking_messages)

proto_library(verdict_messages cpp .pb v1/verdict)
proto_library(verdict_service grpc .grpc.pb v1/verdict)
target_link_libraries(verdict_messages PUBLIC messages)
target_link_libraries(verdict_service PUBLIC verdict_messages)

proto_library(pool_messages cpp .pb v1/pool)
proto_library(pool_service grpc .grpc.pb v1/pool)
target_link_libraries(pool_messages PUBLIC spec_proto)
target_link_libraries(pool_service PUBLIC pool_messages)

proto_library(health_proto cpp .pb health/health)

proto_library(source_messages cpp .pb v1/sources disk/snapshot_memo)
proto_library(source_service grpc .grpc.pb v1/sources)
target_link_libraries(source_service PUBLIC source_messages)

proto_library(watch_proto cpp .pb watch/watch)
target_link_libraries(watch_proto PUBLIC spec_proto telemetry_proto)

# Every generated header, for the linters.
add_custom_target(protos)
get_directory_property(libraries BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM libraries protos)
add_dependencies(protos ${libraries})
