#!/usr/bin/env bash
# The library exports the header's functions and nothing else, under the original's soname.
set -euo pipefail
export LC_ALL=C
library=${1:?usage: exports.sh LIBRARY HEADER}
header=${2:?usage: exports.sh LIBRARY HEADER}

diff <(sed -n 's/^int \(libsmctrl_[a-z_]*\)(.*/\1/p' "$header" | sort) \
    <(nm -D --defined-only "$library" | awk '{print $3}' | sort)
dynamic=$(readelf --dynamic "$library")
grep 'SONAME.*\[libsmctrl\.so\]' <<<"$dynamic"
grep NODELETE <<<"$dynamic"
if grep -E 'NEEDED.*(gpushim|cuda)' <<<"$dynamic"; then
    exit 1
fi
