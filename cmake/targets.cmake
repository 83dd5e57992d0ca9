# Headers that most files need are compiled once, which halves the build. CMake would mark them as
# the system's, and so hide their warnings.
set(CMAKE_PCH_PROLOGUE "")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
foreach(name precompiled precompiled_for_servers)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(${name} PUBLIC Boost::json spdlog::spdlog Threads::Threads)
  target_precompile_headers(${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/${name}.hpp)
endforeach()

function(foldpost_configure target)
  target_link_libraries(${target} PUBLIC ${ARGN} Boost::json spdlog::spdlog Threads::Threads)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "server|^admin|^tests")
    target_precompile_headers(${target} REUSE_FROM precompiled_for_servers)
  else()
    target_precompile_headers(${target} REUSE_FROM precompiled)
  endif()
endfunction()

# foldpost_library(NAME USES...): every source in this folder but main.cpp, as one library. Sources
# are compiled and linted several at a time, as most of the time goes on the templates that they
# share. So two files of a folder cannot give different things the same private name.
function(foldpost_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  foldpost_configure(${name} ${ARGN})
endfunction()

# Adds each folder of this one that has a CMakeLists.txt.
function(foldpost_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# foldpost_program(NAME USES...): this folder's main.cpp, as a program.
function(foldpost_program name)
  add_executable(${name} main.cpp)
  foldpost_configure(${name} ${ARGN})
endfunction()

# foldpost_embed(TARGET HEADER FUNCTION FILES...): compiles text files in, so that a program needs
# none beside it. HEADER declares FUNCTION, which gives their contents by name.
function(foldpost_embed target header function)
  foreach(asset ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
    file(READ ${asset} text)
    string(APPEND entries "{\"${asset}\", R\"asset(${text})asset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT assets.cpp @ONLY CONTENT [[
#include "@header@"
std::map<std::string, std::string_view> foldpost::@function@() { return {@entries@}; }
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cpp
    PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
