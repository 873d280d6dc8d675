#!/bin/sh
# Puts the worktree at $COMMIT, merges in $TARGET if there is one, and prints the files that have conflicts.
git reset --quiet --hard --no-recurse-submodules "$COMMIT"
[ -n "$TARGET" ] || exit 0
git merge --quiet --no-ff --no-edit --message "$MESSAGE" "$TARGET" >&2 ||
	git rev-parse --quiet --verify MERGE_HEAD >/dev/null
git diff --ignore-submodules --name-only -z --diff-filter=U
