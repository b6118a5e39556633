find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(CURL REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)  # Shared, as its licence, the LGPL, prefers.
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
find_library(LIBRARY_xlsxwriter xlsxwriter REQUIRED)
if(NOT BENCHLANE_CLIENT_ONLY)
  find_package(prometheus-cpp CONFIG REQUIRED)
  find_library(LIBRARY_reflection NAMES libgrpc++_reflection.a grpc++_reflection REQUIRED)
endif()

# Loading gRPC and Abseil as some 70 shared libraries slows every command, so
# their archives are preferred. The C library stays shared, as vendors' libraries need it so.
pkg_check_modules(PC REQUIRED grpc++ protobuf re2 yaml-cpp libzstd zlib libutf8proc absl_statusor
                  absl_cleanup absl_flat_hash_map absl_time)
list(REMOVE_ITEM PC_LIBRARIES ssl crypto pthread rt m dl atomic)
list(REMOVE_DUPLICATES PC_LIBRARIES)
set(archives)
foreach(name IN LISTS PC_LIBRARIES)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} HINTS ${PC_LIBRARY_DIRS} REQUIRED)
  list(APPEND archives ${LIBRARY_${name}})
endforeach()
set(ARCHIVE_FILES ${archives})
if(CMAKE_CXX_LINK_GROUP_USING_RESCAN_SUPPORTED OR CMAKE_LINK_GROUP_USING_RESCAN_SUPPORTED)
  list(JOIN archives "," archives)
  set(archives "$<LINK_GROUP:RESCAN,${archives}>")
endif()

# OpenSSL stays shared, to get the system's updates, except in a program with STATIC_OPENSSL set.
set(openssl OpenSSL::SSL OpenSSL::Crypto)
if(BENCHLANE_STATIC AND NOT BENCHLANE_CLIENT_ONLY)
  find_library(LIBRARY_ssl libssl.a REQUIRED)
  find_library(LIBRARY_crypto libcrypto.a REQUIRED)
  set(static $<BOOL:$<TARGET_PROPERTY:STATIC_OPENSSL>>)
  set(openssl $<IF:${static},${LIBRARY_ssl},OpenSSL::SSL>
              $<IF:${static},${LIBRARY_crypto},OpenSSL::Crypto>)
endif()

add_library(third_party INTERFACE)
target_include_directories(third_party SYSTEM INTERFACE ${PC_INCLUDE_DIRS})
target_link_libraries(third_party INTERFACE ${archives} ${openssl} Threads::Threads ${CMAKE_DL_LIBS})
