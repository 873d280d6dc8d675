#!/bin/sh
# Prints the commits since $BASE as one diff, cut to what a reviewer can take in.
set -eu

# In a variable, since a pipe would hide Git's failure, and flow cannot keep secrets out of a file.
diff=$(git diff --no-color --no-ext-diff --stat=120 --patch "$BASE" HEAD)
printf %s "$diff" |
	awk '(size += length + 1) > 200000 { print "[The diff is cut here. Read the other files that it lists.]"; exit } 1'
