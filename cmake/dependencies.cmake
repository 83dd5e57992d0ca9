# The AWS SDK would choose this later, and so change every command at the second configure.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(Boost 1.91 CONFIG REQUIRED COMPONENTS iostreams json url)
find_package(OpenSSL 3 REQUIRED)
find_package(CURL REQUIRED)
find_package(libpqxx 8 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3)
find_package(zstd CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(inja CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(pugixml CONFIG REQUIRED)
find_package(chemfiles CONFIG REQUIRED)
find_package(gemmi CONFIG REQUIRED)
find_package(doctest CONFIG REQUIRED)

# These have no CMake package.
find_library(SECCOMP_LIBRARY seccomp REQUIRED)
add_library(seccomp SHARED IMPORTED)
set_target_properties(seccomp PROPERTIES IMPORTED_LOCATION ${SECCOMP_LIBRARY})
find_library(TCMALLOC_LIBRARY tcmalloc_minimal REQUIRED)
find_path(OPENMM_INCLUDE_DIR OpenMM.h REQUIRED)
foreach(name OpenMM OpenMMAmoeba OpenMMDrude)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(${name} SHARED IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${OPENMM_INCLUDE_DIR})
endforeach()

find_program(PYTHON python REQUIRED)

# Servers look for their private PostgreSQL in ../libexec/postgresql, beside their own folder.
find_program(INITDB initdb REQUIRED)
cmake_path(GET INITDB PARENT_PATH postgresql_programs)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
file(CREATE_LINK ${postgresql_programs} ${PROJECT_BINARY_DIR}/libexec/postgresql SYMBOLIC)

# The page's molecular viewer, which ./dev installs from client/page/package.json.
set(VIEWER ${PROJECT_SOURCE_DIR}/build/web/node_modules/3dmol/build/3Dmol-min.js)
