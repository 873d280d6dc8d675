#!/bin/sh
# Prints the commit at which the work left $BASE, or the default branch.
set -eu

base=${BASE:-}
for branch in origin/HEAD origin/main origin/master main master; do
	if [ -z "$base" ] && git rev-parse --verify --quiet "$branch" >/dev/null; then base=$branch; fi
done
if ! git merge-base --end-of-options "${base:-main}" HEAD; then
	echo "Cannot tell where the work began. Name a branch or commit of this repository in the input base." >&2
	exit 1
fi
