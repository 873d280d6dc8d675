#!/bin/sh
# Saves the logs of the jobs in $JOBS, and prints of each what leads up to its last error.
export LC_ALL=C # A log need not be UTF-8.

# A newer gh prints a log with colours only if it is told to, and an older one does not know the flag.
colours=$(command gh api --help | grep -o -e --allow-escape-sequences | head -n 1)
for job in $JOBS; do
	log=$FLOW_RUN_FILES/job-$job.log
	text=$(gh api ${colours:+"$colours"} "repos/{owner}/{repo}/actions/jobs/$job/logs") || {
		[ $? != 75 ] || exit 75
		echo "GitHub does not give the log of job $job."
		continue
	}
	rm -rf "$log" # An agent may have left a link in its place.
	printf '%s\n' "$text" | tr -d '\r' |
		sed -e "s/$(printf '\033')\[[0-9;]*[A-Za-z]//g" -e 's/^[0-9-]*T[0-9:.]*Z //' >"$log"
	last=$(awk '/^##\[error\]/ { last = NR } END { print last ? last : NR }' "$log")
	echo "Job $job, whose whole log is in $log:"
	head -n "$last" "$log" | tail -n 150 | tail -c 12000
done
