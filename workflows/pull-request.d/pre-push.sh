#!/bin/sh
# Runs the repository's pre-push hook, if it has one, as Git would.
set -eu
hook=$(git rev-parse --path-format=absolute --git-path hooks/pre-push)
[ -x "$hook" ] || exit 0
cd "$(git rev-parse --show-toplevel)"
nothing=$(printf %s "$COMMIT" | tr -c 0 0)
echo "refs/heads/$BRANCH $COMMIT refs/heads/$BRANCH ${FROM:-$nothing}" |
	GIT_LFS_SKIP_PUSH=1 "$hook" "$REMOTE" "$(git remote get-url --push -- "$REMOTE")"
