find_package(GTest CONFIG REQUIRED)

# One test program from the *_test.cc files of each folder. Further arguments are what it links.
function(benchlane_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                             FAKES_DIR="${CMAKE_CURRENT_BINARY_DIR}/fakes")
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fakes/CMakeLists.txt)
  add_subdirectory(fakes)
endif()
benchlane_test(base_test lib/base base)
benchlane_test(spec_test lib/spec spec)
benchlane_test(analysis_test lib/analysis analysis spec)
benchlane_test(devices_test agent/devices devices)
