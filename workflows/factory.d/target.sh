#!/bin/sh
# Fails if the work could not be committed or, with $PUSH, published. Prints the pull request's target.
set -eu

fail() {
	echo "$*" >&2
	exit 1
}

git rev-parse --verify --quiet HEAD >/dev/null || fail "Run this in a Git repository that has a commit."
git var GIT_AUTHOR_IDENT >/dev/null 2>&1 || fail "Git cannot commit as you: set user.name and user.email."
[ "$PUSH" = true ] || exit 0

url=$(git remote get-url -- "$REMOTE") || fail "Add the remote $REMOTE, or name another in the input remote."
GH_REPO=$url gh pr list --limit 1 --json url >/dev/null || fail "gh cannot reach $REMOTE: see gh auth status."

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
