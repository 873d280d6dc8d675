#!/bin/sh
# The start of each script that talks to GitHub, here and in factory and backlog.
# $REPOSITORY is the repository's URL. The exit code 75 tells a wait stage to try again.
set -eu
unset GH_FORCE_TTY CLICOLOR_FORCE

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

not_yet() {
	printf '%s\n' "$*" >&2
	exit 75
}

# gh api takes the repository from GH_REPO, but not its host.
use_repository() {
	host=${1#*://}
	export GH_REPO="$1" GH_HOST="${host%%/*}"
}
[ -z "${REPOSITORY:-}" ] || use_repository "$REPOSITORY"

# gh never tries again, and exits with 1 whatever went wrong. This tells its failures apart by their words.
forbidden=43 missing=44
gh() {
	{ said=$(command gh "$@" 2>&1 >&3) && return; } 3>&1
	printf '%s\n' "$said" >&2
	case $said in
	*'rate limit'* | *'HTTP 429'* | *'HTTP 5'[0-9][0-9]*) exit 75 ;;
	*'error connecting to'* | *'i/o timeout'* | *'handshake timeout'* | *'connection reset'*) exit 75 ;;
	*'HTTP 403'*) return $forbidden ;;
	*'HTTP 404'* | *'HTTP 410'* | 'no checks reported'*) return $missing ;;
	esac
	return 1
}

# Prints lines of JSON as one list.
as_list() {
	printf '[%s]\n' "$(printf '%s\n' "$@" | sed '/^$/d' | paste -s -d , -)"
}

# Prints the commit at a branch of $REMOTE. Other runs may be fetching, so the ref is this script's own.
fetch_branch() {
	ref=refs/flow/$FLOW_RUN_ID-$$
	git fetch --quiet --no-tags --no-write-fetch-head --recurse-submodules=no --refmap= \
		-- "$REMOTE" "+refs/heads/$1:$ref" && git rev-parse "$ref" && git update-ref -d "$ref"
}

# Takes lines of "LOGIN JSON", and prints as a list the JSON of those who can write to the repository.
# A comment's author_association cannot tell: a MEMBER or a COLLABORATOR may be one who only reads.
# A line whose login is "-" needs no right.
from_writers() {
	writers=-
	for login in $(printf '%s\n' "$@" | sed -n 's/^\([A-Za-z0-9][A-Za-z0-9_-]*\) .*/\1/p' | sort -u); do
		permission=$(gh api "repos/{owner}/{repo}/collaborators/$login/permission" --jq .permission) ||
			{ code=$? && [ $code = $missing ] || return $code; }
		case $permission in admin | write) writers="$writers $login" ;; esac
	done
	as_list "$(printf '%s\n' "$@" | awk -v writers=" $writers " 'index(writers, " " $1 " ") { sub(/^[^ ]* /, ""); print }')"
}
