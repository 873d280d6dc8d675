#!/bin/sh
# With $PUSH, fails if the work could not be published. Prints the pull request's target.
set -eu

fail() {
	echo "$*" >&2
	exit 1
}

git rev-parse --verify --quiet HEAD >/dev/null || fail "Run this in a Git repository that has a commit."
[ "$PUSH" = true ] || exit 0

url=$(git remote get-url -- "$REMOTE") || fail "Add the remote $REMOTE, or name another in the input remote."
GH_REPO=$url gh pr list --limit 1 --json url >/dev/null || fail "gh cannot reach $REMOTE: see gh auth status."

# A server that lets you read and not write refuses a dry run too. The hook is skipped, since there is no work to judge.
git push --quiet --dry-run --no-verify --no-follow-tags -- "$REMOTE" "HEAD:refs/heads/flow-$FLOW_RUN_ID" >&2 ||
	fail "You cannot push to $REMOTE. Get the right to, or name your fork in the input remote."

base=${BASE:-$(git branch --show-current)}
if [ -z "$base" ]; then
	base=$(git ls-remote --symref -- "$REMOTE" HEAD | sed -n 's|^ref: refs/heads/\(.*\)[[:space:]]HEAD$|\1|p')
fi

# Pushing the work would also publish every commit below it. Other runs may be fetching, so the ref is this run's own.
tip=refs/flow/$FLOW_RUN_ID
trap 'git update-ref -d "$tip"' EXIT
git fetch --quiet --no-tags --refmap= -- "$REMOTE" "+refs/heads/$base:$tip" ||
	fail "$REMOTE has no branch $base: push it, or name another in the input base."
git merge-base --is-ancestor HEAD "$tip" ||
	fail "Your checkout has commits that $REMOTE/$base lacks, and the pull request would publish them. Push them first."
echo "$base"
