#!/bin/sh
# Prints the issue: as JSON from GitHub, or else the file that stdin names, or else stdin.
# shellcheck disable=SC2154 # github.sh sets forbidden.
if [ -n "$GITHUB_ISSUE" ]; then
	issue=$(gh issue view "$GITHUB_ISSUE" --json url,title,body --jq '.url + " " + (.title + "\n\n" + .body | tojson)')
	url=${issue%% *}
	use_repository "${url%/*/*}"
	# Anybody can comment on a public issue, so agents get only the comments of people with write access.
	all=$(gh api --paginate "repos/{owner}/{repo}/issues/${url##*/}/comments" --jq '.[] | select(.user.type == "User")
		| .user.login + " " + ("A comment by \(.user.login), who has write access:\n\n\(.body)" | tojson)')
	comments=$(from_writers "$all") || {
		code=$? && [ $code = "$forbidden" ] || exit $code
		echo "GitHub tells only those who can push who else can, so the comments are left out." >&2
		comments='[]'
	}
	printf '{"url": "%s", "texts": [%s, %s]}\n' "$url" "${issue#* }" "$comments"
	exit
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
