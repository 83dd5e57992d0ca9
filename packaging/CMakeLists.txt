add_subdirectory(gpu-check)

cmake_path(GET OPENMM_INCLUDE_DIR PARENT_PATH toolchain)
file(GLOB scripts CONFIGURE_DEPENDS *.py gpu-check/run.sh)
file(GLOB extras CONFIGURE_DEPENDS *.yml completion/* systemd/*
  ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*/*
  ${PROJECT_SOURCE_DIR}/examples/*.py ${PROJECT_SOURCE_DIR}/pyproject.toml
  ${PROJECT_SOURCE_DIR}/python/foldpost/*.py)

# archive(TARGET KIND NAME INPUTS...): has pack.py make build/dist/NAME.tar.gz.
function(archive target kind name)
  set(file ${PROJECT_BINARY_DIR}/dist/${name}.tar.gz)
  add_custom_command(OUTPUT ${file}
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/pack.py ${PROJECT_BINARY_DIR} ${toolchain} ${kind}
    DEPENDS ${scripts} foldpost-core villin ${ARGN}
    COMMENT "Packing ${name}" VERBATIM)
  add_custom_target(${target} DEPENDS ${file})
endfunction()
archive(gpu-check-pack gpu-check foldpost-gpu-check foldpost-gpu-check gpu-check-systems)
archive(server-archive server foldpost-server-${PROJECT_VERSION}
  foldpost foldpost-work foldpost-collect foldpost-client ${extras})
archive(client-archive client foldpost-client-${PROJECT_VERSION} foldpost foldpost-client ${extras})

# from_client_archive(TARGET NAME): has client_packages.py make build/dist/NAME.
function(from_client_archive target name)
  set(dist ${PROJECT_BINARY_DIR}/dist)
  set(archive ${dist}/foldpost-client-${PROJECT_VERSION}.tar.gz)
  add_custom_command(OUTPUT ${dist}/${name}
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/client_packages.py ${archive} ${dist}/${name}
    DEPENDS ${archive} foldpost-client.desktop
    COMMENT "Packing ${name}" VERBATIM)
  add_custom_target(${target} DEPENDS ${dist}/${name})
endfunction()
from_client_archive(client-deb foldpost-client_${PROJECT_VERSION}_amd64.deb)
from_client_archive(client-image foldpost-client-${PROJECT_VERSION}.oci.tar)
