#!/bin/bash
# What only a whole process shows: standard input, exit statuses, Ctrl-C and a write that fails.
set -euo pipefail
monge=$1
cd "$2"

expect() {
  local wanted=$1 status=0
  shift
  "$@" || status=$?
  [[ $status == "$wanted" ]] || { echo "status $status, not $wanted: $*" >&2; exit 1; }
}

printf 'id,role,value\na,x,0\na,x,1\na,y,2\na,y,4\n' >pairs.csv
options=(--unit id --pair role x y --values value --degree 3 --learning-rate 10 --quiet --out out)

expect 0 "$monge" fit - "${options[@]}" <pairs.csv
cp -r out before
expect 2 "$monge" fit - "${options[@]}" </dev/null

# A limit on the size of files stands in for a full disk.
(ulimit -f 40 && expect 1 "$monge" fit pairs.csv "${options[@]}" --seed 2)

# These chains would run for minutes; timeout's own status is 124.
expect 124 timeout -s INT 0.3 "$monge" fit pairs.csv "${options[@]}" --draws 1000000 --chains 32 --threads 1

diff -r before out

# Nobody reads the messages, and the results are written all the same.
printf 'b,z,1\n' >>pairs.csv
{ sleep 0.1 && expect 0 "$monge" fit pairs.csv "${options[@]/--quiet/--seed=3}" 2>&1; } | true
expect 1 cmp -s before/draws.csv out/draws.csv

# A file that comes on standard input is an input too.
mkdir own && cp pairs.csv own/map.csv
(cd own && expect 2 "$monge" fit - "${options[@]/#out/.}" <map.csv)
cmp pairs.csv own/map.csv

gzip -c pairs.csv | expect 0 "$monge" fit - "${options[@]}"
expect 3 "$monge" fit pairs.csv "${options[@]}" --draws 5
