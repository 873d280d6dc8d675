#!/bin/sh
# Posts the replies on stdin, each a line of "ID PATH JSON". What GitHub holds decides
# which are still due, so a reply whose confirmation was lost is not posted again.
so_far=$(comments)
while read -r id path reply; do
	case $so_far in
	*"\"answers\":\"$id\""*) ;;
	*"\"id\":\"$id\""*) printf '%s' "$reply" | gh api --silent --input - "repos/{owner}/{repo}/$path" ;;
	esac
done
