#!/bin/sh
# Prints the commits and the diff from where the work left $BASE to the files as they
# are, new ones too; or nothing if they are the same. It works on a copy of the index.
set -eu

base=${BASE:-}
for branch in origin/HEAD origin/main origin/master main master; do
	if [ -z "$base" ] && git rev-parse --verify --quiet "$branch" >/dev/null; then base=$branch; fi
done
if ! start=$(git merge-base --end-of-options "${base:-main}" HEAD); then
	echo "Cannot tell where the work began. Name a branch or commit of this repository in the input base." >&2
	exit 1
fi

index=$(git rev-parse --git-path index)
export GIT_INDEX_FILE="$FLOW_RUN_FILES/index"
if [ -f "$index" ]; then cp -p "$index" "$GIT_INDEX_FILE"; fi
git add --all
git diff --cached --no-color --no-ext-diff --stat=120 --patch "$start" >"$FLOW_RUN_FILES/diff"

if [ -s "$FLOW_RUN_FILES/diff" ]; then
	git log --reverse --max-count=100 --format='commit %h%n%w(0,4,4)%B' "$start..HEAD"
	awk '(size += length + 1) > 200000 { print "[The diff is cut here. Read the other files that it lists.]"; exit } 1' \
		"$FLOW_RUN_FILES/diff"
fi
