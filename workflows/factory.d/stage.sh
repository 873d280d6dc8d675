#!/bin/sh
# Stages everything but the litter, and prints whether that differs from the commit $START.
set -eu
cd "$(git rev-parse --show-toplevel)"

git add --all
if [ -s "$FLOW_RUN_FILES/litter" ]; then
	git --literal-pathspecs reset --quiet "$START" --pathspec-file-nul --pathspec-from-file="$FLOW_RUN_FILES/litter"
fi
tree=$(git write-tree)
if [ "$tree" = "$(git rev-parse "$START^{tree}")" ]; then echo false; else echo true; fi
