# CUDA 13 shuts out Pascal, Volta and drivers before 580, and this is the last OpenMM that was built
# for CUDA 12. Only its CUDA plugins are used; the toolchain's OpenMM has the same interfaces.
# This cuFFT has code for every card from Maxwell to Blackwell, in forms that driver 535 loads.
name: foldpost-cuda-plugins
channels:
  - conda-forge
dependencies:
  - openmm=8.6.0
  - cuda-version=12.9
  - libcufft=11.4
