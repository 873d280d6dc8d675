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
if git grep --quiet --no-recurse-submodules filter=lfs "$COMMIT" -- ':/*.gitattributes'; then
	git lfs push "$REMOTE" "$COMMIT" >&2
fi
git -c core.hooksPath=/dev/null push --quiet --no-follow-tags --recurse-submodules=no \
	-- "$REMOTE" "$COMMIT:refs/heads/$BRANCH" >&2
# For a warning gh runs git status, which runs what a nested repository's settings name. Without an index it cannot.
GIT_INDEX_FILE=/dev/null gh pr create --head "$BRANCH" --base "$BASE" --title "$TITLE" \
	--body-file "$FLOW_RUN_FILES/pull-request.md"
