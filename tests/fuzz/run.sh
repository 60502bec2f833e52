#!/bin/bash
# Fuzzes a reader with Clang's libFuzzer under the address and undefined-behaviour sanitizers.
#   tests/fuzz/run.sh NAME [SECONDS]    runs NAME_fuzzer.cpp, starting from the inputs in NAME/
# An input that fails is saved in build/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."
name=${1:?usage: tests/fuzz/run.sh NAME [SECONDS]}
work=build/fuzz
mkdir -p "$work/$name"

printf '#include "%s"\n' examples/monge/input/*.cpp "tests/fuzz/${name}_fuzzer.cpp" >"$work/$name.cpp"
read -ra libraries <<<"$(pkg-config --cflags --libs eigen3 fmt icu-uc)"
clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -D_GLIBCXX_ASSERTIONS -I. -Iinclude -Iexamples/monge -Itests "$work/$name.cpp" \
  "${libraries[@]}" -lcsv -lboost_iostreams -lz -o "$work/${name}_fuzzer"
"$work/${name}_fuzzer" -max_total_time="${2:-60}" -max_len=400 -timeout=5 \
  -artifact_prefix="$work/" "$work/$name" "tests/fuzz/$name"
