# A stand-in for a vendor's library, under that library's name and in a folder of its own, so that
# LD_LIBRARY_PATH chooses the vendors that a test's agent finds.
function(benchlane_fake name source folder library)
  add_library(${name} SHARED ${source})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${library} UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0 -Wall -Wextra)
endfunction()

# NVML with the symbols of one driver release.
function(benchlane_fake_nvml name folder release)
  benchlane_fake(${name} fake_nvml.cc ${folder} nvidia-ml)
  set_target_properties(${name} PROPERTIES SUFFIX .so.1)
  target_compile_definitions(${name} PRIVATE FAKE_RELEASE=${release})
endfunction()

benchlane_fake_nvml(fake_nvml nvidia 580)
benchlane_fake_nvml(fake_nvml_535 nvidia-535 535)
benchlane_fake_nvml(fake_nvml_470 nvidia-470 470)
# The linters need see the source only once.
set_target_properties(fake_nvml_535 fake_nvml_470 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
benchlane_fake(fake_dcmi fake_dcmi.cc ascend dcmi)
