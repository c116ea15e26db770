#!/usr/bin/env bash
# conformance.sh [ARGUMENT...]: compares with every framework and prints one total, or with the one
# that the first argument belongs to.
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == tf::* ]]; then exec scripts/beside.sh tf tests.dialects.tf "$@"; fi
if [[ ${1:-} == mxnet::* ]]; then exec scripts/beside.sh mxnet tests.dialects.mxnet "$@"; fi
if [[ ${1:-} == mxnet.* ]]; then exec scripts/beside.sh mxnet tests.dialects.mxnet.models "$@"; fi
if (($#)) && [[ $1 != mindspore::* ]]; then exec scripts/beside.sh torch tests.conformance "$@"; fi

passed=0
failed=0
if (($#)); then
  add_total scripts/beside.sh mindspore tests.dialects.mindspore real "$@"
  add_total scripts/beside.sh torch tests.dialects.mindspore rendered "$@"
else
  add_totals "scripts/beside.sh "{"mindspore tests.dialects.mindspore real","tf tests.dialects.tf"} \
    "scripts/beside.sh mxnet tests.dialects.mxnet"{,.models} \
    "scripts/beside.sh torch tests.dialects.mindspore rendered"
  add_total scripts/beside.sh torch tests.conformance
fi
echo "$passed passed, $failed failed"
((failed == 0))
