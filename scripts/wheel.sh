#!/usr/bin/env bash
# wheel.sh [FOLDER]: writes the sdist, and a wheel of it that carries its libraries, to FOLDER or
# dist/. It prints the wheel's path.
output=${1:+$(realpath -m "$1")}
source "$(dirname "$0")/common.sh"
output=${output:-$PWD/dist}

# The Debian package of a library that auditwheel has copied, and named with a hash.
package_of() {
  local file
  file=$(basename "$1" | sed -E 's/-[0-9a-f]{8}\././')
  dpkg-query --search "*/lib/$(uname -m)-linux-gnu/*$file" | cut -d: -f1 | sort -u
}

# add_notices FOLDER PACKAGE...: their copyright files, and the licences that those refer to.
add_notices() {
  local folder=$1 package licence
  shift
  for package in "$@"; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$folder/$package/copyright"
  done
  for licence in /usr/share/common-licenses/*; do
    if grep -rqwF "$licence" "$folder"; then
      install -D -m 644 -t "$folder/common-licenses" "$licence"
    fi
  done
}

if ! command -v dpkg-query >/dev/null; then
  echo "The notices of the bundled libraries come from Debian's packages, and there is no dpkg" >&2
  exit 1
fi
scripts/install-packages.sh library python
PATH=$(scripts/python-env.sh packaging)/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

say "Building the sdist, and a wheel from it"
python -m build --no-isolation --outdir "$work" . >&2

say "Copying the libraries into the wheel"
auditwheel repair --zip-compression-level 0 --wheel-dir "$work/repaired" "$work"/*.whl >&2
wheel unpack --dest "$work/unpacked" "$work"/repaired/*.whl >&2
tree=$(echo "$work"/unpacked/*)

packages=(liblapacke-dev) # It is linked statically.
for library in "$tree"/libtenon.libs/*; do
  packages+=("$(package_of "$library")")
done
add_notices "$(echo "$tree"/*.dist-info)/licenses" "${packages[@]}"

mkdir -p "$work/done" "$output"
wheel pack --dest-dir "$work/done" "$tree" >&2
name=$(basename "$work"/done/*.whl)
mv "$work/done/$name" "$work"/*.tar.gz "$output"
echo "$output/$name"
