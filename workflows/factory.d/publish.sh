#!/bin/sh
# Prints the URL of the pull request for $BRANCH. It opens one only if
# there is none, open or closed, so a resume never opens a second.
url=$(gh pr list --head "$BRANCH" --state all --json url --jq '.[0].url // empty')
[ -z "$url" ] || exec echo "$url"

# For a warning gh runs git status, which runs what a nested repository's settings name. Without an index it cannot.
export GIT_INDEX_FILE=/dev/null
gh pr create --head "$BRANCH" --base "$BASE" --title "$TITLE" --body-file "$BODY"
