#!/bin/sh
# Prints the issue: as JSON from GitHub, or else the file that stdin names, or else stdin.
set -eu

if [ -n "$GITHUB_ISSUE" ]; then
	# Anybody can comment on a public issue, so the comments are not given to agents.
	exec gh issue view "$GITHUB_ISSUE" --json title,body,url
fi

issue=$(cat)
if [ -f "$issue" ]; then
	grep -q '[^[:space:]]' -- "$issue" && exec cat -- "$issue"
	echo "$issue is empty. Describe the issue in it, and resume." >&2
	exit 1
fi
case $issue in
*' '*' '* | *'
'*) ;; # three words or two lines are a description
*.md | *.txt | *.rst | */*)
	echo "There is no file $issue in $PWD. Give a file, an issue's number or URL, or a description." >&2
	exit 1
	;;
esac
printf '%s\n' "$issue"
