# Uses ccache and mold where they are installed.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_link_options(LINKER:--as-needed LINKER:--gc-sections)
endif()

# Most of a file's compile time goes on gRPC's and Protobuf's headers; a unit pays for them once.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
