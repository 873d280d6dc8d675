#!/bin/sh
# Gives the check a fresh checkout of the last commit, where no uncommitted or ignored file can help it.
#
#   evidence.sh prepare  make the checkout, copy in the files in $COPY, run $SETUP, and print the folder
#   evidence.sh report   remove it, and print the end of the check's $LOG and its exit code, $STATUS
#
# A resume removes the file "prepared", since the checkout may be stale by then. There is then no report.
set -eu

# Not among the run's files, which the dashboard serves, since $COPY may name credentials.
fresh=$(git rev-parse --show-toplevel).fresh
prepared=$FLOW_RUN_FILES/prepared

discard() { git worktree remove --force "$fresh" 2>/dev/null || true; }

case $1 in
prepare)
	there=$fresh/$(git rev-parse --show-prefix)
	git rev-parse HEAD >"$prepared"
	rm -rf "$fresh"
	git worktree add --quiet --force --detach "$fresh" "$(cat "$prepared")" >&2
	trap discard EXIT
	IFS='
'
	for file in $COPY; do
		mkdir -p "$there/$(dirname "$file")"
		cp -pRP -- "$file" "$there/$(dirname "$file")"
	done
	(cd "$there" && sh -c "$SETUP") >&2
	trap - EXIT
	printf %s "$there"
	;;
report)
	discard
	[ -f "$prepared" ] || exit 0
	tail -n 20 "${LOG:-/dev/null}" | tail -c 4000 | tr -d '\r' | sed "s/$(printf '\033')\[[0-9;]*[A-Za-z]//g"
	echo "exit code $STATUS at commit $(git rev-parse --short "$(cat "$prepared")")"
	[ "$STATUS" != 0 ] || cp "$prepared" "$FLOW_RUN_FILES/checked"
	;;
esac
