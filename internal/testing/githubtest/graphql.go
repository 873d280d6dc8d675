package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// variables are those of all the queries that the stand-in knows.
type variables struct {
	Number     int
	PullNumber int `json:"pr_number"`
	ID         string
	EndCursor  string
	HeadBranch string
	State      []string
	Input      struct{ HeadRefName, BaseRefName, Title, Body string }
}

var operationName = regexp.MustCompile(`(?:query|mutation) (\w+)`)

// graphQL knows a query by its name, and answers with the fields that the ready workflows need.
func (s *Server) graphQL(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables variables
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	name := operationName.FindStringSubmatch(request.Query)
	if err != nil || name == nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
	} else if data := s.resolve(name[1], request.Variables); data != nil {
		answer(w, object{"data": data})
	} else {
		answer(w, object{"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve " + name[1]}}})
	}
}

func (s *Server) resolve(operation string, v variables) object {
	switch operation {
	case "RepositoryInfo":
		return object{"repository": object{
			"id": "R", "name": "r", "owner": object{"login": "o"}, "url": webURL,
			"viewerPermission": "WRITE", "defaultBranchRef": object{"name": "main"},
		}}
	case "PullRequest_fields", "PullRequest_fields2": // gh asks which features the server has
		return object{}
	case "IssueByNumber":
		for _, issue := range s.repo.Issues {
			if issue.Number == v.Number {
				return object{"repository": object{"hasIssuesEnabled": true, "issue": object{
					"__typename": "Issue", "number": issue.Number, "title": issue.Title, "body": issue.Body,
					"url": issueURL(issue.Number),
				}}}
			}
		}
	case "PullRequestByNumber":
		if pull, found := s.pull(v.PullNumber); found {
			return object{"repository": object{"pullRequest": s.describeWhole(pull)}}
		}
	case "PullRequestList", "PullRequestForBranch":
		return object{"repository": object{"pullRequests": connection(v, collect(s.repo.Pulls, func(p Pull) object {
			if !slices.Contains(v.State, cmp.Or(p.State, "OPEN")) || v.HeadBranch != "" && v.HeadBranch != p.Branch {
				return nil
			}
			return p.describe()
		}))}}
	case "PullRequestStatusChecks":
		number, _ := strconv.Atoi(v.ID)
		if pull, found := s.pull(number); found {
			rollup := object{"commit": object{"statusCheckRollup": s.rollup(pull, v)}}
			return object{"node": object{"statusCheckRollup": object{"nodes": []object{rollup}}}}
		}
	case "Threads":
		return object{"repository": object{"pullRequest": object{"reviewThreads": connection(v, s.threads(v.Number))}}}
	case "PullRequestCreate":
		pull := Pull{Number: 100 + len(s.repo.Pulls), Branch: v.Input.HeadRefName, Body: v.Input.Body}
		if s.head(pull) != "" {
			s.repo.Pulls = append(s.repo.Pulls, pull)
			fmt.Fprintf(s.log, "pull request from %s into %s: %s\n%s\n",
				pull.Branch, v.Input.BaseRefName, v.Input.Title, pull.Body)
			return object{"createPullRequest": object{"pullRequest": pull.describe()}}
		}
	}
	return nil
}

func connection(v variables, all []object) object {
	start, _ := strconv.Atoi(v.EndCursor) // the first page has no cursor
	nodes, more := page(all, start)
	return object{
		"totalCount": len(all), "nodes": nodes,
		"pageInfo": object{"hasNextPage": more, "endCursor": strconv.Itoa(start + pageSize)},
	}
}

func (s *Server) pull(number int) (Pull, bool) {
	if i := slices.IndexFunc(s.repo.Pulls, func(p Pull) bool { return p.Number == number }); i >= 0 {
		return s.repo.Pulls[i], true
	}
	return Pull{}, false
}

func (p Pull) describe() object {
	closes := collect(p.Closes, func(issue int) object { return object{"url": issueURL(issue)} })
	return object{
		"id": strconv.Itoa(p.Number), "number": p.Number, "url": pullURL(p.Number), "body": p.Body,
		"state": cmp.Or(p.State, "OPEN"), "headRefName": p.Branch, "baseRefName": "main", "isCrossRepository": p.Fork,
		"closingIssuesReferences": object{"nodes": closes},
	}
}

func (s *Server) describeWhole(pull Pull) object {
	described := pull.describe()
	described["headRefOid"], described["mergeable"], described["mergeStateStatus"] = s.head(pull), "MERGEABLE", "CLEAN"
	if s.conflicts(pull) {
		described["mergeable"], described["mergeStateStatus"] = "CONFLICTING", "DIRTY"
	}
	return described
}

// rollup returns the checks of a pull request's last commit, which is null while it has none.
func (s *Server) rollup(pull Pull, v variables) object {
	commit := s.head(pull)
	if v.EndCursor == "" && !s.conflicts(pull) {
		s.looks[commit]++
	}
	var runs []object
	for i, check := range s.repo.Checks {
		status := s.progress(check, commit)
		if status == "" || status == "QUEUED" {
			continue
		}
		run := object{
			"__typename": "CheckRun", "name": check.Name, "status": status,
			"detailsUrl": fmt.Sprintf("%s/actions/runs/1/job/%d", webURL, i+1),
		}
		if _, passes := s.git("grep", "--quiet", "--fixed-strings", "-e", check.Needs, commit); status == "COMPLETED" {
			run["conclusion"] = map[bool]string{true: "SUCCESS", false: "FAILURE"}[passes]
		}
		runs = append(runs, run)
	}
	if runs == nil {
		return nil
	}
	return object{"contexts": connection(v, runs)}
}

func (s *Server) threads(number int) []object {
	return collect(s.repo.Comments, func(c Comment) object {
		if c.On != number || c.Path == "" || c.ReplyTo != 0 {
			return nil
		}
		return object{"isResolved": c.Resolved, "comments": object{"nodes": []object{{"fullDatabaseId": strconv.Itoa(c.ID)}}}}
	})
}
