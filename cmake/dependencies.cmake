find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)  # Shared, as its licence, the LGPL, prefers.
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
find_library(LIBRARY_xlsxwriter xlsxwriter REQUIRED)
if(NOT BENCHLANE_CLIENT_ONLY)
  find_package(SQLite3 REQUIRED)
  find_package(CURL REQUIRED)
  find_package(spdlog CONFIG REQUIRED)
endif()

# Loading gRPC and Abseil as some 70 shared libraries slows every command and every supervisor, so
# their archives are preferred. OpenSSL and the C library stay shared, to get the system's updates.
pkg_check_modules(PC REQUIRED grpc++ protobuf re2 yaml-cpp libzstd zlib absl_statusor absl_cleanup
                  absl_flat_hash_map absl_random_random absl_time)
list(REMOVE_ITEM PC_LIBRARIES ssl crypto pthread rt m dl atomic)
list(REMOVE_DUPLICATES PC_LIBRARIES)
set(archives)
foreach(name IN LISTS PC_LIBRARIES)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} HINTS ${PC_LIBRARY_DIRS} REQUIRED)
  list(APPEND archives ${LIBRARY_${name}})
endforeach()
if(CMAKE_CXX_LINK_GROUP_USING_RESCAN_SUPPORTED OR CMAKE_LINK_GROUP_USING_RESCAN_SUPPORTED)
  list(JOIN archives "," archives)
  set(archives "$<LINK_GROUP:RESCAN,${archives}>")
endif()

add_library(third_party INTERFACE)
target_include_directories(third_party SYSTEM INTERFACE ${PC_INCLUDE_DIRS})
target_link_libraries(third_party INTERFACE ${archives} OpenSSL::SSL OpenSSL::Crypto
                      Threads::Threads ${CMAKE_DL_LIBS})
