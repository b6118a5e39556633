# NVIDIA's nvml.h comes with the CUDA toolkit, and with PyPI's nvidia-nvml-dev, which tests/run.sh
# puts into the build folder. -DNVML_HEADER_DIR names another.
find_path(NVML_HEADER_DIR nvml.h
          HINTS ${PROJECT_BINARY_DIR}/nvml/nvidia/cu13/include ENV CUDA_HOME /usr/local/cuda
          PATH_SUFFIXES include)
benchlane_test(nvml_header_test . base)
if(NVML_HEADER_DIR)
  target_include_directories(nvml_header_test SYSTEM PRIVATE ${NVML_HEADER_DIR})
  target_compile_definitions(nvml_header_test PRIVATE HAVE_NVML_HEADER)
else()
  set_tests_properties(nvml_header_test PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endif()
