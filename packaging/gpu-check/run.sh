#!/bin/sh
# Starts the GPU check. NVRTC and cuFFT come from this machine's CUDA 12 or 13 toolkit: set CUDA_HOME
# if it is not under /usr/local. An unpacked client archive serves as one, with what volunteers get.
set -eu
here=$(dirname "$(readlink -f "$0")")
for toolkit in "${CUDA_HOME:-/usr/local/cuda}" /usr/local/cuda-1[23]* /opt/cuda; do
  for libraries in "$toolkit/lib64" "$toolkit/lib"; do
    if [ -e "$libraries/libnvrtc.so.12" ] || [ -e "$libraries/libnvrtc.so.13" ]; then
      export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
      [ -e "$libraries/libnvrtc.so.12" ] || export FOLDPOST_PLUGINS=plugins-cuda-13
      break 2
    fi
  done
done
exec "$here/bin/foldpost-gpu-check" "$@"
