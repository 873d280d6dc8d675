#!/bin/sh
# Prints the state of pull request $NUMBER and its failed checks, once there is nothing more to wait for.
# shellcheck disable=SC2154 # github.sh sets missing.
pull=$(gh pr view "$NUMBER" --json state,headRefOid,mergeable,mergeStateStatus \
	--jq '"\(.state) \(.headRefOid) \(.mergeable) \(.mergeStateStatus)"')
read -r state head mergeable merge <<END
$pull
END

checks='' runs='' failed=''
if [ "$state" = OPEN ]; then
	[ "$head" != "$REPLACED" ] || not_yet "GitHub does not show the push yet."
	[ "$mergeable" != UNKNOWN ] || not_yet "GitHub does not know yet whether it can be merged."
fi

# GitHub starts no workflow for a pull request that has conflicts.
if [ "$mergeable" = CONFLICTING ]; then
	merge=DIRTY
elif [ "$state" = OPEN ]; then
	# With --json, gh exits with 0 whatever the checks say, and fails if there are none.
	checks=$(gh pr checks "$NUMBER" --json bucket,name,link,description --jq '.[] | "\(.bucket) \(tojson)"') ||
		{ code=$? && [ $code = "$missing" ] || exit $code; }
	# A workflow that is queued, awaits approval or cannot be parsed has no check.
	runs=$(gh api --paginate "repos/{owner}/{repo}/actions/runs?head_sha=$head" --jq '.workflow_runs[] |
		if .status != "completed" or .conclusion == "action_required" then "pending"
		elif .conclusion == "startup_failure" then "fail \({name, link: .html_url, description: .conclusion} | tojson)"
		else empty end') || { code=$? && [ $code = "$missing" ] || exit $code; }

	if printf '%s\n' "$checks" "$runs" | grep -q '^pending'; then not_yet "Some checks have not ended."; fi
	failed=$(printf '%s\n' "$checks" "$runs" | sed -n -e 's/^fail //p' -e 's/^cancel //p')
	[ -n "$failed" ] || [ "$(date +%s)" -ge "$SETTLED" ] || not_yet "More checks may yet start."
fi

printf '{"state": "%s", "head": "%s", "merge": "%s", "passed": %d, "failed": %s}\n' \
	"$state" "$head" "$merge" "$(printf '%s\n' "$checks" | grep -c '^pass ')" "$(as_list "$failed")"
