#!/bin/sh
# Starts the GPU check. NVRTC and cuFFT come from this machine's CUDA 13 toolkit: set CUDA_HOME if
# it is not under /usr/local.
set -eu
here=$(dirname "$(readlink -f "$0")")
for toolkit in "${CUDA_HOME:-/usr/local/cuda-13.0}" /usr/local/cuda-13* /usr/local/cuda; do
  for libraries in "$toolkit/lib64" "$toolkit/lib"; do
    if [ -e "$libraries/libnvrtc.so.13" ]; then
      export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
      break 2
    fi
  done
done
exec "$here/bin/foldpost-gpu-check" "$@"
