# What the oldest supported driver, 535, came with. A driver loads no code from a newer NVRTC than
# its own, and compiles older code for newer cards. The header and the stub library list that
# driver's functions, for the tests.
name: foldpost-cuda-compiler
channels:
  - conda-forge
dependencies:
  - cuda-nvrtc=12.2
  - cuda-cudart-dev_linux-64=12.2
  - cuda-driver-dev_linux-64=12.2
