#!/bin/sh
# Prints the commits since $BASE as one diff, cut to what a reviewer can take in.
set -eu

git diff --no-color --no-ext-diff --stat=120 --patch "$BASE" HEAD >"$FLOW_RUN_FILES/diff"
awk '(size += length + 1) > 200000 { print "[The diff is cut here. Read the other files that it lists.]"; exit } 1' \
	"$FLOW_RUN_FILES/diff"
