# The component `wheel`, which scikit-build-core installs. pip puts a wheel's data under its
# environment's prefix, so the programs start with no Python between, and find their libraries as
# the tarball's do.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
set(programs benchlane)
if(NOT BENCHLANE_CLIENT_ONLY)
  list(APPEND programs benchlane-server benchlane-agent)
endif()
install(TARGETS ${programs} DESTINATION ${SKBUILD_DATA_DIR}/bin)
foreach(program IN LISTS programs)
  install(FILES ${generated}/${program}.1.gz DESTINATION ${SKBUILD_DATA_DIR}/share/man/man1)
endforeach()
install_notices(${SKBUILD_DATA_DIR}/share/doc/benchlane/copyright "${held_by_all};${embedded};${LIBRARY_ssl}")

file(GLOB protos proto/benchlane/v1/*.proto)
find_program(GRPC_PYTHON_PLUGIN grpc_python_plugin REQUIRED)
set(make_stubs ${PROTOC} -I ${PROJECT_SOURCE_DIR}/proto --plugin=protoc-gen-grpc=${GRPC_PYTHON_PLUGIN}
    --python_out=${SKBUILD_PLATLIB_DIR} --pyi_out=${SKBUILD_PLATLIB_DIR} --grpc_out=${SKBUILD_PLATLIB_DIR}
    ${protos})
install(CODE "set(command [[${make_stubs}]])
              execute_process(COMMAND \${command} COMMAND_ERROR_IS_FATAL ANY)
              file(TOUCH [[${SKBUILD_PLATLIB_DIR}/benchlane/v1/__init__.py]])")

# Elsewhere the wheel serves only the machine that built it.
if(DPKG_QUERY)
  list(TRANSFORM programs PREPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/)
  install(CODE "set(programs [[${programs}]])
                set(curl [[${CURL_LIBRARY}]])
                set(folder [[${SKBUILD_DATA_DIR}/lib/benchlane]])
                include([[${PROJECT_SOURCE_DIR}/cmake/wheel_libraries.cmake]])")
endif()
