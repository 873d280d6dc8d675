#!/bin/sh
# Prints the issues that have $LABEL or are among $NUMBERS, and the pull requests that close an issue.

# To this part of the API, a pull request is an issue too.
issue='{number, title, url: .html_url, open: (.state == "open")} | tojson'
if [ -n "${LABEL:-}" ]; then
	issues=$(gh api --paginate --method GET 'repos/{owner}/{repo}/issues' -f labels="$LABEL" -f direction=asc \
		--jq ".[] | select(.pull_request | not) | $issue")
else
	issues=$(for number in $NUMBERS; do
		gh api "repos/{owner}/{repo}/issues/$number" \
			--jq "if .pull_request then error(\"#$number is a pull request\") else $issue end" ||
			{ code=$? && echo "Issue #$number cannot be read." >&2 && exit $code; }
	done)
fi

# GitHub links a pull request to its issue only if it targets the default branch, so the factory's own line counts too.
pulls=$(for state in open closed; do
	gh pr list --state $state --limit 1000 --json url,body,closingIssuesReferences --jq '.[] |
		{url, closes: (.closingIssuesReferences[].url, (.body | capture("\\ACloses (?<url>\\S+)").url))} | tojson' || exit
done)

printf '{"issues": %s, "pulls": %s}\n' "$(as_list "$issues")" "$(as_list "$pulls")"
