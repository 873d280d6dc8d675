#!/bin/sh
# Keeps a worktree's work apart from the litter that setup and the check leave there.
#
#   tree.sh setup COMMAND        run it; all that is untracked afterwards is litter
#   tree.sh try COMMAND          run it, and tidy
#   tree.sh stage BRANCH COMMIT  stage the work as one change to the commit, and print its files
#   tree.sh restage              stage what a person or a hook has changed since
#   tree.sh tidy                 after a check: what it has added is litter, and what it has changed is undone
set -eu
top=$(git rev-parse --show-toplevel)
litter=$(git rev-parse --absolute-git-dir)/litter

stage() {
	git add --all
	if [ -s "$litter" ]; then
		git -C "$top" --literal-pathspecs reset --quiet --pathspec-file-nul --pathspec-from-file="$litter"
	fi
}

# Its arguments are for git ls-files.
tidy() {
	git -C "$top" checkout-index --all --force --index
	git -C "$top" ls-files -z --others --exclude-standard "$@" >>"$litter"
}

run_and_tidy() {
	status=0
	sh -c "$1" || status=$?
	shift
	tidy "$@"
	return $status
}

case $1 in
setup)
	run_and_tidy "$2" --directory --no-empty-directory
	;;
try)
	stage
	run_and_tidy "$2"
	;;
stage)
	# The agent may have committed, or switched to another branch.
	git symbolic-ref HEAD "refs/heads/$2"
	git reset --quiet --soft "$3"
	stage
	git diff --cached --name-only
	;;
restage) stage ;;
tidy) tidy ;;
esac
