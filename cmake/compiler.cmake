set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Contraction is off so that every server rounds points alike. Designated initializers leave
# fields at their defaults on purpose. GCC misreads how Asio allocates its coroutines.
add_compile_options(-O2 -fPIE -fstack-protector-strong -ffp-contract=off
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -Wno-mismatched-new-delete -Werror)
add_compile_definitions(_GLIBCXX_ASSERTIONS _FORTIFY_SOURCE=2)
string(APPEND CMAKE_EXE_LINKER_FLAGS " -pie")
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})
