#!/usr/bin/env bash
# build.sh FOLDER [-DOPTION=VALUE...] [TARGET...]: configures FOLDER and builds in it. An option
# stays as it was last set, so that one command does not undo another's work.
source "$(dirname "$0")/common.sh"

folder=$1
shift
read -ra options <<<"${CMAKE_OPTIONS:-}"
targets=()
for argument in "$@"; do
  if [[ $argument == -D* ]]; then options+=("$argument"); else targets+=("$argument"); fi
done

mkdir -p "$folder"
exec {lock}>"$folder/build.lock"
flock "$lock"
if [[ ! -f $folder/CMakeCache.txt ]]; then
  options=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DTENON_PYTHON=OFF -DTENON_TESTS=OFF "${options[@]}")
fi
cmake -S . -B "$folder" --log-level=WARNING "${options[@]}" >&2
cmake --build "$folder" --parallel "$JOBS" --target "${targets[@]:-all}" >&2
