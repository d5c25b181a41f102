#!/usr/bin/env bash
# Builds the library with a Jetson Nano's compiler and CMake, GCC 7.5 and 3.10, and with no CUDA header in reach.
# They come from conda-forge, for this machine's processor. usage: nano_build.sh BUILD_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tools=${PTRGUARD_TOOLS:-$root/.tools}/nano

if [ ! -x "$tools/bin/cmake" ]; then
  command -v micromamba > /dev/null || { echo "micromamba is missing; it fetches GCC 7.5 and CMake 3.10." >&2; exit 1; }
  micromamba create -y -q -p "$tools" -c conda-forge gxx_impl_linux-64=7.5.0 cmake=3.10.2 nlohmann_json=3.1.2 > /dev/null
fi

compiler=$tools/bin/x86_64-conda-linux-gnu
mkdir -p "$1" && cd "$1"
"$tools/bin/cmake" "$root" -DPTRGUARD_LIBRARY_ONLY=ON -DPTRGUARD_WERROR=ON -DPTRGUARD_JSON_INCLUDE="$tools/include" \
  -DCMAKE_C_COMPILER="$compiler-gcc" -DCMAKE_CXX_COMPILER="$compiler-g++" > configure.log 2>&1 || { cat configure.log; exit 1; }
make -s -j"$(nproc)" > build.log 2>&1 || { cat build.log; exit 1; }
# Every symbol must resolve, and a program that never touches CUDA must hear nothing.
output=$(LD_BIND_NOW=1 LD_PRELOAD=lib/libptrguard.so env true 2>&1)
[ -z "$output" ] || { echo "$output" >&2; exit 1; }
echo "nano-build: lib/libptrguard.so builds with GCC 7.5 and CMake 3.10, and loads"
