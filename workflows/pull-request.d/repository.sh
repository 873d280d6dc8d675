#!/bin/sh
# Prints the URL of the repository behind $REMOTE, and fails unless you can push to it.
url=$(git remote get-url -- "$REMOTE") || fail "Add the remote $REMOTE, or name another in the input remote."

# gh resolves an ssh alias only in a remote, and chooses among several by itself. So it is shown only this one.
alone=$(mktemp -d)
trap 'rm -rf "$alone"' EXIT
git init --quiet --template= "$alone"
git -C "$alone" remote add -- origin "$url"
(cd "$alone" && unset GH_REPO && gh repo view --json url --jq .url) || {
	[ $? != 75 ] || exit 75
	fail "gh cannot reach $REMOTE: see gh auth status."
}

# A server that lets you read and not write refuses a dry run too. The hook is skipped, since there is no work to judge.
git push --quiet --dry-run --no-verify --no-follow-tags -- "$REMOTE" "HEAD:refs/heads/flow-$FLOW_RUN_ID" >&2 ||
	fail "You cannot push to $REMOTE. Get the right to, or name your fork in the input remote."
