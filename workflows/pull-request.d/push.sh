#!/bin/sh
# Pushes $COMMIT, if the remote's branch is still at $FROM, and prints whether the branch is then at that commit.
set -eu
now=$(git ls-remote -- "$REMOTE" "refs/heads/$BRANCH")
case ${now%%[[:space:]]*} in
"$COMMIT") ;;
"$FROM")
	# Hooks can run the agent's code, so they are off here. That of Git LFS would have sent the large files.
	if git grep --quiet --no-recurse-submodules filter=lfs "$COMMIT" -- ':/*.gitattributes'; then
		git lfs push "$REMOTE" "$COMMIT" >&2
	fi
	git -c core.hooksPath=/dev/null push --quiet --no-follow-tags --recurse-submodules=no \
		-- "$REMOTE" "$COMMIT:refs/heads/$BRANCH" >&2
	;;
*) exec echo false ;;
esac
echo true
