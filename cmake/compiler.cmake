set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINKER_TYPE MOLD)
# The sloppiness, and no time stamp, are what ccache asks for with a precompiled header.
set(CMAKE_CXX_COMPILER_LAUNCHER ccache cache_dir=${PROJECT_SOURCE_DIR}/build/ccache depend_mode=true
  sloppiness=pch_defines,time_macros)
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction is off so that every server rounds points alike. Designated initializers leave
# fields at their defaults on purpose. Boost and doctest use __COUNTER__.
add_compile_options(-fPIE -fstack-protector-strong -ffp-contract=off
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -Wno-c2y-extensions)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

set(FOLDPOST_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, if anything")
if(FOLDPOST_SANITIZE)
  # Optimizing it would take longer than the unit tests do.
  # Instrumented code sets off false warnings, and fortified calls go round the sanitizers.
  add_compile_options(-O0 -g1 -w -fno-omit-frame-pointer -fno-sanitize-recover=all
    -fsanitize=${FOLDPOST_SANITIZE} -fsanitize-address-outline-instrumentation)
  add_link_options(-fsanitize=${FOLDPOST_SANITIZE})
else()
  add_compile_options(-O2 -Werror)
  add_compile_definitions(_FORTIFY_SOURCE=2)
endif()
string(APPEND CMAKE_EXE_LINKER_FLAGS " -pie")
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})
