#!/bin/sh
# Notes the checkout as it is, new files too, under the name $SAVE, and prints what
# has changed since the note $SINCE. It works on a copy of the index, so nothing is staged.
set -eu

index=$(git rev-parse --git-path index)
export GIT_INDEX_FILE="$FLOW_RUN_FILES/index"
if [ -f "$index" ]; then cp -p "$index" "$GIT_INDEX_FILE"; fi
git add --all
git write-tree >"$FLOW_RUN_FILES/$SAVE"

if [ -n "${SINCE:-}" ]; then
	diff=$(git diff --no-color --no-ext-diff "$(cat "$FLOW_RUN_FILES/$SINCE")" "$(cat "$FLOW_RUN_FILES/$SAVE")")
	printf %s "$diff" | awk '(size += length + 1) > 200000 { print "[The diff is cut here.]"; exit } 1'
fi
