# Runs at install time. Copies into `folder` all that `programs` and `curl`, which they load later,
# need beyond what manylinux lets a wheel count on.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} LIBRARIES ${curl} RESOLVED_DEPENDENCIES_VAR needed
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|z|resolv|gcc_s|stdc\\+\\+)\\.so")
cmake_path(REPLACE_FILENAME curl libcurl.so.4)
file(MAKE_DIRECTORY ${folder})
foreach(library IN LISTS needed curl)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${folder}/${name})
endforeach()
execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../deploy/notices.sh ${folder}/copyright ${needed} ${curl}
                COMMAND_ERROR_IS_FATAL ANY)
