# What every target of ours compiles with.
add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(project_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers
                       # GCC 12 warns wrongly inside std::string, and about every unity build.
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>)
target_compile_definitions(project_options INTERFACE BENCHLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(project_options INTERFACE third_party)

# A library of every .cc file but main.cc in the list `folders`. Further arguments are what it links.
function(benchlane_library name folders)
  list(TRANSFORM folders APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC project_options ${ARGN})
endfunction()

# A program made of this folder's main.cc.
function(benchlane_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE ${ARGN} cli
                        $<$<NOT:$<BOOL:$<TARGET_PROPERTY:SHARED_RUNTIME>>>:own_runtime>)
  add_dependencies(programs ${name})
endfunction()

# Writes `output`, which holds `{"stem", "text"},` for each further argument, to be included in an
# array's initialiser.
function(benchlane_embed output)
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(stem ${path} NAME_WE)
    file(READ ${path} text)
    cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${path} is_ours)
    if(NOT is_ours)
      set_property(GLOBAL APPEND PROPERTY FOREIGN_FILES ${path})  # For the licence notices.
    endif()
    string(APPEND entries "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(WRITE ${PROJECT_BINARY_DIR}/generated/${output}.new "${entries}")
  file(COPY_FILE ${PROJECT_BINARY_DIR}/generated/${output}.new
       ${PROJECT_BINARY_DIR}/generated/${output} ONLY_IF_DIFFERENT)
endfunction()
target_include_directories(project_options SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
