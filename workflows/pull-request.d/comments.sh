#!/bin/sh
# Defines comments, which prints what people with write access have said on pull request $NUMBER, apart from
# resolved threads. Each reply of flow's starts with a hidden mark that names the comment which it answers.
# A token of GitHub Actions replies as a bot, so a bot's mark counts too, though its words do not.
# shellcheck disable=SC2016 # The dollars are GraphQL's and jq's.

# Takes a kind of comment, its path in the API, and a filter.
list_comments() {
	gh api --paginate "repos/{owner}/{repo}/$2" --jq '.[] | select(.user and (.body // "") != "") | '"$3"'
		| ((.body | capture("\\A<!-- flow answers (?<id>[a-z]+-[0-9]+) -->").id) // "") as $answers
		| (.user.type == "Bot") as $bot | select(($bot | not) or $answers != "")
		| (if $bot then "-" else .user.login end) + " " + ({
			id: "'"$1"'-\(.id)", url: .html_url, author: .user.login, text: (if $bot then "" else .body end), $answers,
			thread: (if .path then .in_reply_to_id // .id | tostring else "" end),
			file: (.path // ""), line: (.line // .original_line), diff: (.diff_hunk // "")[-1000:]
		} | tojson)'
}

comments() {
	RESOLVED=$(gh api graphql --paginate -F 'owner={owner}' -F 'name={repo}' -F number="$NUMBER" -f query='
		query Threads($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
			repository(owner: $owner, name: $name) { pullRequest(number: $number) {
				reviewThreads(first: 100, after: $endCursor) {
					pageInfo { hasNextPage endCursor }
					nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
				}
			} }
		}' --jq '.data.repository.pullRequest.reviewThreads.nodes[] | select(.isResolved).comments.nodes[].fullDatabaseId') ||
		return
	export RESOLVED
	lines=$(list_comments line "pulls/$NUMBER/comments" \
		'select(.in_reply_to_id // .id | tostring | IN(env.RESOLVED | split("\n")[]) | not)') &&
		reviews=$(list_comments review "pulls/$NUMBER/reviews" 'select(.state | IN("PENDING", "DISMISSED") | not)') &&
		others=$(list_comments comment "issues/$NUMBER/comments" .) &&
		from_writers "$lines" "$reviews" "$others"
}
