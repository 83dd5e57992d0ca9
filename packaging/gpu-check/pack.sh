#!/usr/bin/env bash
# Usage: pack.sh BUILD TOOLCHAIN. Makes BUILD/gpu-check, and its archive in BUILD/dist.
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic loader.
set -euo pipefail
build=$1 toolchain=$2
pack=$build/gpu-check
max_bytes=40000000

rm -rf "$pack"
mkdir -p "$pack"/{bin,lib/plugins,examples/villin} "$build/dist"
install "$(dirname "$0")/run.sh" "$pack/run"
cp "$build"/bin/foldpost-{core,gpu-check} "$pack/bin"
cp "$build"/examples/villin/*.xml "$pack/examples/villin"
cp "$toolchain"/lib/plugins/libOpenMM{CPU,PME,CUDA}.so "$pack/lib/plugins"

# Boost.Iostreams lists Boost.Regex and 40 MB of ICU, but calls none of them.
drop_unused_needs() {
  patchelf --print-needed "$1" | grep -E '^lib(icu|boost_regex)' |
    xargs -I{} patchelf --remove-needed {} "$1"
}

# Copies what a file needs from the toolchain, and what that needs. The rest is the target's: its C
# library, its driver and its CUDA toolkit.
bundle_libraries_of() {
  local name
  for name in $(patchelf --print-needed "$1"); do
    case $name in libnvrtc* | libcufft*) continue ;; esac
    if [ -e "$toolchain/lib/$name" ] && [ ! -e "$pack/lib/$name" ]; then
      cp -L "$toolchain/lib/$name" "$pack/lib"
      if [[ $name == libboost_iostreams* ]]; then drop_unused_needs "$pack/lib/$name"; fi
      bundle_libraries_of "$pack/lib/$name"
    fi
  done
}
for file in "$pack"/bin/* "$pack"/lib/plugins/*; do bundle_libraries_of "$file"; done

# The toolchain's libraries already look beside themselves; only our programs point into it.
x86_64-conda-linux-gnu-strip --strip-unneeded "$pack"/bin/* "$pack"/lib/lib{stdc++,gcc_s}.so.*
patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$pack"/bin/*

bytes=$(du -sb "$pack" | cut -f1)
if [ "$bytes" -ge $max_bytes ]; then
  echo "The GPU check's pack has $bytes bytes, over its limit of $max_bytes." >&2
  exit 1
fi
tar -C "$build" -czf "$build/dist/foldpost-gpu-check.tar.gz" gpu-check
