# The whole toolchain. ./dev creates it in build/env and updates it when this file changes.
name: foldpost
channels:
  - conda-forge
dependencies:
  # Build
  - clang=22.1 # takes two thirds of GCC's time
  - gxx_linux-64=15 # for its standard library
  - sysroot_linux-64=2.28 # the oldest glibc that the programs run on
  - cmake
  - ninja
  - ccache
  - mold
  - patchelf
  - pigz
  - markdown # turns the runbooks into a page
  # Servers and client
  - libboost-devel=1.91
  - openssl=3
  - libpqxx=8.0
  - postgresql=18
  - zstd
  - bzip2
  - spdlog
  - libcurl
  - cli11
  - tomlplusplus
  - prometheus-cpp
  - libseccomp
  - inja
  - icu
  - aws-sdk-cpp
  - gperftools # for tcmalloc
  # Science. Only the GPU check uses this CUDA: packaging/cuda has the one that volunteers get.
  - openmm=8.6.1
  - cuda-version=13.0
  - opencl-headers
  - chemfiles-lib
  - pugixml
  - gemmi
  # Tests, benchmarks and linters
  - doctest
  - mdtraj
  - mdanalysis
  - pymbar-core
  - pandas
  - tqdm
  - pip
  - hatchling
  - pytest
  - pytest-xdist
  - matplotlib-base
  - cryptography
  - selenium
  - openapi-spec-validator
  - jsonschema
  - pyyaml # for OpenMM's benchmark script
  - pocl-cpu # OpenCL devices that need no GPU
  - caddy # a reverse proxy
  - feedparser
  - seaweedfs # an S3 store
  - clang-tools=22.1
  - shellcheck
  - ruff
  - mypy
