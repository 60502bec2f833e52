#!/usr/bin/env bash
# The manual's commands work, and print what it shows. The `sh` blocks of each page below run in
# order, in a folder that has the made-up tables. An `output` block holds some lines of what the
# `sh` or `cpp` block above it prints, and "..." stands for the rest of a line or for other lines.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
programs=$(dirname "$1")
pages=(README.md
  docs/{tutorial,tutorial-library,change,groups,prediction,correction,forecast,extending}.md)
cd "$2"

# Words must be the same. Chains differ between platforms, so a number may be off by a tenth, or by
# three in its last digit.
shows() {
  LC_ALL=C awk '
  function split_numbers(line, numbers, slack,  count, words, text) {
    gsub(/[ \t]+/, " ", line)
    sub(/^ /, "", line)
    for (count = 1; match(line, /[-+]?[0-9]+(\.[0-9]+)?/); ++count) {
      text = substr(line, RSTART, RLENGTH)
      numbers[count] = text + 0
      slack[count] = 0.1 * sqrt(text * text)
      if (index(text, ".")) slack[count] += 3 / 10 ^ (length(text) - index(text, "."))
      words = words substr(line, 1, RSTART - 1) "#"
      line = substr(line, RSTART + RLENGTH)
    }
    return words line
  }
  function agrees(shown, printed,  is_cut, a, b, slack, unused, start, words, i) {
    is_cut = sub(/ \.\.\.$/, "", shown)
    start = split_numbers(shown, a, slack)
    words = split_numbers(printed, b, unused)
    if (start != (is_cut ? substr(words, 1, length(start)) : words)) return 0
    for (i in a) if ((a[i] - b[i]) ^ 2 > slack[i] ^ 2) return 0
    return 1
  }
  FILENAME == ARGV[1] { printed[++count] = $0; next }
  NF > 0 && $0 != "..." {
    while (++at <= count && !agrees($0, printed[at])) continue
    if (at > count) { print "This line is shown, but was not printed:\n" $0; exit 1 }
  }' "$1" "$2" || { printf '\n%s has:\n' "$1" && cat "$1" && return 1; }
}

# The comparison itself must be able to fail.
echo "The mean fell by 10.0 (p = 0.004)" >printed
for line in "The mean fell by 10.4 (p = 0.005)" "The mean fell by 9.9 ..."; do
  shows printed <(echo "$line")
done
for line in "The mean rose by 10.0 ..." "The mean fell by -10.0 ..." "The mean fell by 10.0"; do
  if shows printed <(echo "$line") >/dev/null; then exit 1; fi
done

for page in "${pages[@]}"; do
  name=${page//[^a-zA-Z0-9]/_}
  mkdir -p "$name"/{examples,blocks}
  # package/run_script tests the real run.sh, which would build the program again.
  ln -s "$1" "$name/examples/run.sh"
  ln -s "$root/examples/make_tables.sh" "$name/examples"
  "$root/examples/make_tables.sh" "$name"

  # A block that builds or tests the project is left out. Snippets are named by their first lines.
  awk -v blocks="$PWD/$name/blocks/" -v program="pool_regression docs/${name}_" '
    /^```/ && kind == "" { kind = substr($0, 4); first = NR + 1; text = ""; next }
    /^```/ {
      if (kind == "sh" && text !~ /tests\/run\.sh|cmake /) {
        printf "{\n%s} >\"%s\" 2>&1\n", text, log_file = blocks first ".log"
      } else if (kind == "cpp") {
        pending = program first
        log_file = blocks first ".log"
      } else if (kind == "output") {
        if (pending != "") printf "%s >\"%s\"\n", pending, log_file
        printf "%s", text >(blocks first ".shown")
        printf "shows \"%s\" \"%s\"\n", log_file, blocks first ".shown"
      }
      if (kind != "cpp") pending = ""
      kind = ""
    }
    kind != "" { text = text $0 "\n" }' "$root/$page" >"$name/commands.sh"

  export -f shows
  if ! (cd "$name" && PATH=$programs:$PATH bash -eo pipefail commands.sh); then
    echo "$page failed. Its last commands printed:"
    cat "$(ls -t "$name"/blocks/*.log | head -n 1)"
    exit 1
  fi
done
