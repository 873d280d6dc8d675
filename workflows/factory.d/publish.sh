#!/bin/sh
# Pushes the commit that was checked, and prints the URL of its pull request. It opens
# one only if there is none, open or closed, so a resume never opens a second.
set -eu
GH_REPO=$(git remote get-url -- "$REMOTE")
export GH_REPO

url=$(gh pr list --head "$BRANCH" --state all --json url --jq '.[0].url // empty')
if [ -n "$url" ]; then
	echo "$url"
	exit
fi
# Hooks can run the agent's code, so they are off here. That of Git LFS would have sent the large files.
if git grep --quiet filter=lfs "$COMMIT" -- ':/*.gitattributes'; then
	git lfs push "$REMOTE" "$COMMIT" >&2
fi
git -c core.hooksPath=/dev/null push --quiet --no-follow-tags -- "$REMOTE" "$COMMIT:refs/heads/$BRANCH" >&2
gh pr create --head "$BRANCH" --base "$BASE" --title "$TITLE" --body-file "$FLOW_RUN_FILES/pull-request.md"
