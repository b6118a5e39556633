# Each program is a component: client, server and agent. COMPONENT-etc is what only a .deb puts into
# /etc, and `bundled` the shared libraries that only the tarball carries.
set(generated ${PROJECT_BINARY_DIR}/generated)
find_program(DPKG_QUERY dpkg-query)

# Installs as `path` the notices of the Debian packages that own `files`. Further arguments go to
# install(). Other systems have no such record, and build no packages.
function(install_notices path files)
  if(DPKG_QUERY)
    string(MAKE_C_IDENTIFIER ${path} output)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path FILENAME name)
    set(command ${PROJECT_SOURCE_DIR}/deploy/notices.sh ${generated}/${output} ${files})
    install(CODE "set(command [[${command}]])
                  execute_process(COMMAND \${command} COMMAND_ERROR_IS_FATAL ANY)" ${ARGN})
    install(FILES ${generated}/${output} DESTINATION ${folder} RENAME ${name} ${ARGN})
  endif()
endfunction()

# Installs a program with its manual page and completions, which it writes itself. Further arguments
# are files of the libraries that it holds, beyond those that all do.
function(install_program program component)
  set(stem ${generated}/${program})
  add_custom_command(
    OUTPUT ${stem}.1.gz ${stem}.bash ${stem}.zsh ${stem}.fish
    COMMAND ${program} --generate man > ${stem}.1
    COMMAND gzip -9nf ${stem}.1
    COMMAND ${program} --generate bash > ${stem}.bash
    COMMAND ${program} --generate zsh > ${stem}.zsh
    COMMAND ${program} --generate fish > ${stem}.fish
    DEPENDS ${program})
  add_custom_target(${program}-manual ALL DEPENDS ${stem}.1.gz)
  add_dependencies(programs ${program}-manual)

  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${component})
  install(TARGETS ${program} DESTINATION bin)
  install(FILES ${stem}.1.gz DESTINATION share/man/man1)
  install(FILES ${stem}.bash DESTINATION share/bash-completion/completions RENAME ${program})
  install(FILES ${stem}.zsh DESTINATION share/zsh/vendor-completions RENAME _${program})
  install(FILES ${stem}.fish DESTINATION share/fish/vendor_completions.d)
  install_notices(share/doc/${program}/copyright "${held_by_all};${ARGN}")
endfunction()

function(install_service component)
  set(name benchlane-${component})
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${component})
  install(FILES deploy/systemd/${name}.service DESTINATION lib/systemd/system)
  install(FILES deploy/systemd/${name}.sysusers DESTINATION lib/sysusers.d RENAME ${name}.conf)
  install(FILES deploy/systemd/${name}.env DESTINATION share/doc/${name})
  install(FILES deploy/systemd/${name}.env DESTINATION /etc/default RENAME ${name}
          COMPONENT ${component}-etc EXCLUDE_FROM_ALL)
endfunction()

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a OUTPUT_VARIABLE runtime
                OUTPUT_STRIP_TRAILING_WHITESPACE)
# Boost is not among them, as its licence asks for no notice in a program.
set(held_by_all ${ARCHIVE_FILES} ${runtime} ${CLI11_CONFIG} ${nlohmann_json_CONFIG})
get_property(embedded GLOBAL PROPERTY FOREIGN_FILES)

install_program(benchlane client ${embedded})
install(FILES README.md CHANGELOG.md DESTINATION share/doc/benchlane COMPONENT client)
install(DIRECTORY docs examples DESTINATION share/doc/benchlane COMPONENT client
        PATTERN __pycache__ EXCLUDE PATTERN .gitignore EXCLUDE)
if(NOT BENCHLANE_CLIENT_ONLY)
  install_program(benchlane-server server)
  install_program(benchlane-agent agent ${LIBRARY_ssl})
  install_service(server)
  install_service(agent)
endif()

if(DPKG_QUERY)
  include(cmake/packages.cmake)
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()
