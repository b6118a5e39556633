# `cpack --config build/CPackConfig.cmake` writes a .deb for each program, and one tarball, into
# build/packages.

# Few machines have these, and the tarball's users cannot install them.
find_library(LIBRARY_minizip libminizip.so.1 REQUIRED)
set(bundled ${CSV_LIBRARY} ${LIBRARY_xlsxwriter} ${LIBRARY_minizip})
foreach(link IN LISTS bundled)
  file(REAL_PATH ${link} library)
  string(REGEX MATCH "[^/]+\\.so\\.[0-9]+" soname ${library})
  install(FILES ${library} DESTINATION lib/benchlane RENAME ${soname} COMPONENT bundled EXCLUDE_FROM_ALL)
endforeach()
install_notices(lib/benchlane/copyright "${bundled}" COMPONENT bundled EXCLUDE_FROM_ALL)
# An RPATH, unlike a RUNPATH, also serves libxlsxwriter's own search for minizip.
set_target_properties(benchlane PROPERTIES INSTALL_RPATH $ORIGIN/../lib/benchlane BUILD_WITH_INSTALL_RPATH ON)
target_link_options(benchlane PRIVATE LINKER:--disable-new-dtags)

set(CPACK_PACKAGE_CONTACT "benchlane" CACHE STRING "The packages' Maintainer field")
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME benchlane-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmarks ML models on GPUs, NPUs and CPUs")
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_kind.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(sysusers "systemd | systemd-standalone-sysusers | systemd-sysusers")

set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME benchlane)
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS "git, tzdata")
set(CPACK_DEBIAN_CLIENT_PACKAGE_RECOMMENDS "benchlane-server, benchlane-agent")
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The client, which submits jobs and shows their results. To run them with no
fleet, it needs benchlane-server and benchlane-agent.")
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "git, tzdata, ${sysusers}")
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS "ca-certificates, openssh-client")
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server, which schedules jobs on agents and keeps every run.")
set(CPACK_DEBIAN_AGENT_PACKAGE_DEPENDS "${sysusers}")
set(CPACK_DEBIAN_AGENT_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_AGENT_DESCRIPTION "The agent, which runs a server's jobs on this machine's devices.")

set(CPACK_COMPONENTS_ALL client)
set(CPACK_COMPONENT_CLIENT_GROUP client)
if(NOT BENCHLANE_CLIENT_ONLY)
  foreach(component server agent)
    string(TOUPPER ${component} upper)
    list(APPEND CPACK_COMPONENTS_ALL ${component} ${component}-etc)
    set(CPACK_COMPONENT_${upper}_GROUP ${component})
    set(CPACK_COMPONENT_${upper}-ETC_GROUP ${component})
    file(WRITE ${generated}/${component}/conffiles "/etc/default/benchlane-${component}\n")
    set(CPACK_DEBIAN_${upper}_PACKAGE_CONTROL_EXTRA ${generated}/${component}/conffiles
        ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
  endforeach()
endif()
include(CPack)
