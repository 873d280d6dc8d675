#!/bin/sh
# Runs $CHECK on the last commit, and prints the commit and the end of the output.
set -eu

# Only a check's own leavings should be here, but they are put aside rather than lost.
if ! git diff --quiet HEAD; then
	git diff --binary HEAD >>"$FLOW_RUN_FILES/uncommitted.patch"
	git reset --quiet --hard
	echo "Uncommitted changes were moved to $FLOW_RUN_FILES/uncommitted.patch" >&2
fi

log=$FLOW_RUN_FILES/check.log
if ! sh -c "$CHECK" >"$log" 2>&1; then
	echo "The check fails on what is committed. Commit a remedy in $PWD, and resume." >&2
	tail -n 40 "$log" >&2
	exit 1
fi
tail -n 20 "$log" | tail -c 4000
echo "exit code 0 at commit $(git rev-parse --short HEAD)"
