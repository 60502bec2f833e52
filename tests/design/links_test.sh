#!/usr/bin/env bash
# Every link between the project's pages leads to a file and a heading that exist, every page that
# the code names exists, and the README leads to every page of the manual.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C
status=0
fail() { echo "$1" >&2 && status=1; }

without_code() { awk '/^```/ { inside = !inside; next } !inside && !/^    /' "$1"; }

# As GitHub makes them: lower case, with hyphens for spaces and no other punctuation.
anchors() { without_code "$1" | sed -n 's/^##* //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

for page in *.md docs/*.md tests/*/README.md; do
  while read -r link; do
    file=${link%%#*}
    target=$(dirname "$page")/${file:-$(basename "$page")}
    if [[ ! -e $target ]]; then
      fail "$page links to $link, but there is no such file"
    elif [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" <<<"$(anchors "$target")"; then
      fail "$page links to $link, but there is no such heading"
    fi
  done < <(without_code "$page" | sed 's/`[^`]*`//g' | grep -o '\]([^):]*)' | sed 's/^..//; s/.$//')
done

for page in $(grep -rIoh 'docs/[a-z-]*\.md' include examples tests cmake | sort -u); do
  [[ -f $page ]] || fail "the code names $page, but there is no such page"
done
for page in docs/*.md; do
  grep -qF "($page" README.md || fail "the README does not link to $page"
done
exit $status
