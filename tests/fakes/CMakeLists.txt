# A stand-in for a vendor's library, under that library's name and in a folder of its own, so that
# LD_LIBRARY_PATH chooses the vendors that a test's agent finds.
function(benchlane_fake name folder library)
  add_library(${name} SHARED ${name}.cc)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${library} UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0 -Wall -Wextra)
endfunction()

benchlane_fake(fake_nvml nvidia nvidia-ml)
set_target_properties(fake_nvml PROPERTIES SUFFIX .so.1)
benchlane_fake(fake_dcmi ascend dcmi)
