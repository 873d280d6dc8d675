#!/bin/sh
# Runs $SETUP and $CHECK in a fresh checkout of the last commit, so that no uncommitted
# or ignored file can help them, but for those in $COPY. Prints the end of the output.
set -eu

commit=$(git rev-parse HEAD)
work=$PWD
fresh=$FLOW_RUN_FILES/fresh
log=$FLOW_RUN_FILES/check.log
there=$fresh/$(git rev-parse --show-prefix)

rm -rf "$fresh"
git worktree add --quiet --force --detach "$fresh" "$commit"
trap 'git -C "$work" worktree remove --force "$fresh" || true' EXIT
IFS='
'
for file in $COPY; do
	mkdir -p "$there/$(dirname "$file")"
	cp -pRP -- "$file" "$there/$(dirname "$file")"
done

status=0
(cd "$there" && sh -c "$SETUP" && sh -c "$CHECK") >"$log" 2>&1 || status=$?
tail -n 20 "$log" | tail -c 4000 | tr -d '\r' | sed "s/$(printf '\033')\[[0-9;]*[A-Za-z]//g"
echo "exit code $status at commit $(git rev-parse --short "$commit")"
[ $status = 0 ] || exit $status
echo "$commit" >"$FLOW_RUN_FILES/checked"
