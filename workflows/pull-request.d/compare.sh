#!/bin/sh
# Prints the commits at $BRANCH and $TARGET, and whether the branch lacks any of the second.
head=$(fetch_branch "$BRANCH")
base=$(fetch_branch "$TARGET")
git merge-base --is-ancestor "$base" "$head" && behind=false || behind=true
printf '{"head": "%s", "base": "%s", "behind": %s}\n' "$head" "$base" "$behind"
