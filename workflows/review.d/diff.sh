#!/bin/sh
# Prints the commits, the diff and the new files' names, from where the work left $BASE
# to the files as they are; or nothing if they are the same.
set -eu

base=${BASE:-}
for branch in origin/HEAD origin/main origin/master main master; do
	if [ -z "$base" ] && git rev-parse --verify --quiet "$branch" >/dev/null; then base=$branch; fi
done
if ! start=$(git merge-base --end-of-options "${base:-main}" HEAD); then
	echo "Cannot tell where the work began. Name a branch or commit of this repository in the input base." >&2
	exit 1
fi

# In a variable, since a pipe would hide Git's failure, and flow cannot keep secrets out of a file.
diff=$(git diff --no-color --no-ext-diff --stat=120 --stat-count=500 --patch "$start")
if [ -n "$diff" ]; then
	git log --reverse --max-count=100 --format='commit %h%n%w(0,4,4)%B' "$start..HEAD"
	printf %s "$diff" | awk '(size += length + 1) > 200000 {
		print "[The diff is cut here. Read the other files that it lists.]"
		exit
	} 1'
fi

# Only by name, since what was never added to Git may be a build's output or a private setting.
git ls-files --others --exclude-standard --directory --no-empty-directory --full-name :/ |
	awk 'NR == 1 { print "\nNot yet in Git; read those that are part of the work:" } NR <= 200'
