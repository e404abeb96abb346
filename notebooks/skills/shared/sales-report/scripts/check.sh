#!/usr/bin/env bash
# Names each row of a sales export that the other scripts could not add up.
set -euo pipefail

awk -F, '
  { sub(/\r$/, "") }
  NR > 1 && (NF != 5 || $4 !~ /^[0-9]+$/ || $5 !~ /^[0-9]+(\.[0-9]+)?$/) {
    print "Bad row " NR ": " $0
    bad++
  }
  END {
    print NR - 1 " rows, " bad + 0 " bad"
    exit bad > 0
  }
' "${1:?usage: check.sh FILE}"
