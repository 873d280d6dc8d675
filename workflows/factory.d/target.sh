#!/bin/sh
# With $PUSH, fails if the work could not be published. Prints the pull request's target.
git rev-parse --verify --quiet HEAD >/dev/null || fail "Run this in a Git repository that has a commit."
[ "$PUSH" = true ] || exit 0

base=${BASE:-$(git branch --show-current)}
if [ -z "$base" ]; then
	base=$(git ls-remote --symref -- "$REMOTE" HEAD | sed -n 's|^ref: refs/heads/\(.*\)[[:space:]]HEAD$|\1|p')
fi

# Pushing the work would also publish every commit below it.
tip=$(fetch_branch "$base") || fail "$REMOTE has no branch $base: push it, or name another in the input base."
git merge-base --is-ancestor HEAD "$tip" ||
	fail "Your checkout has commits that $REMOTE/$base lacks, and the pull request would publish them. Push them first."
echo "$base"
