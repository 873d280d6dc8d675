package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /collaborators/{login}/permission": s.permission,
		"GET /issues":                           s.listIssues,
		"GET /issues/{number}":                  s.getIssue,
		"GET /issues/{number}/comments":         s.listComments(func(c Comment) bool { return c.Path+c.Review == "" }),
		"GET /pulls/{number}/comments":          s.listComments(func(c Comment) bool { return c.Path != "" }),
		"GET /pulls/{number}/reviews":           s.listComments(func(c Comment) bool { return c.Review != "" }),
		"GET /actions/runs":                     s.listRuns,
		"GET /actions/jobs/{id}/logs":           s.jobLog,

		"POST /issues/{number}/comments":             s.postComment,
		"POST /pulls/{number}/comments/{id}/replies": s.postComment,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /repos/o/r", 1), handler)
	}
	mux.HandleFunc("POST /graphql", s.graphQL)
	return mux
}

func numberIn(r *http.Request, name string) int {
	number, _ := strconv.Atoi(cmp.Or(r.PathValue(name), r.URL.Query().Get(name))) // zero is nothing's number
	return number
}

// restPage returns the page that a request asks for, and links to the next.
func restPage(w http.ResponseWriter, r *http.Request, all []object) []object {
	number := max(1, numberIn(r, "page"))
	items, more := page(all, (number-1)*pageSize)
	if more {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return items
}

func (s *Server) permission(w http.ResponseWriter, r *http.Request) {
	switch login := r.PathValue("login"); {
	case s.repo.Permissions[s.repo.Viewer] == "read":
		refuse(w, http.StatusForbidden, "Must have push access to view collaborator permission.")
	case s.repo.Permissions[login] == "":
		refuse(w, http.StatusNotFound, login+" is not a user")
	default:
		answer(w, object{"permission": s.repo.Permissions[login]})
	}
}

func (i Issue) rest() object {
	state := map[bool]string{false: "open", true: "closed"}[i.Closed]
	return object{"number": i.Number, "title": i.Title, "state": state, "html_url": issueURL(i.Number)}
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) {
	answer(w, restPage(w, r, collect(s.repo.Issues, func(issue Issue) object {
		if issue.Closed || issue.Label != r.URL.Query().Get("labels") {
			return nil
		}
		return issue.rest()
	})))
}

func (s *Server) getIssue(w http.ResponseWriter, r *http.Request) {
	if i := slices.IndexFunc(s.repo.Issues, func(i Issue) bool { return i.Number == numberIn(r, "number") }); i >= 0 {
		answer(w, s.repo.Issues[i].rest())
	} else {
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

func (c Comment) rest() object {
	user := object{"login": c.By, "type": "User"}
	if strings.HasSuffix(c.By, "[bot]") {
		user["type"] = "Bot"
	}
	// GitHub says COLLABORATOR of somebody who may only read, too.
	described := object{
		"id": c.ID, "user": user, "body": c.Body, "author_association": "COLLABORATOR",
		"html_url": fmt.Sprintf("%s#%d", issueURL(c.On), c.ID),
	}
	if c.Path != "" {
		described["path"], described["line"], described["diff_hunk"] = c.Path, 1, "@@ -0,0 +1 @@"
	}
	if c.ReplyTo != 0 {
		described["in_reply_to_id"] = c.ReplyTo
	}
	if c.Review != "" {
		described["state"] = c.Review
	}
	return described
}

func (s *Server) listComments(isOfKind func(Comment) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(w, restPage(w, r, collect(s.repo.Comments, func(c Comment) object {
			if c.On != numberIn(r, "number") || !isOfKind(c) {
				return nil
			}
			return c.rest()
		})))
	}
}

func (s *Server) postComment(w http.ResponseWriter, r *http.Request) {
	comment := Comment{ID: 1000 + len(s.repo.Comments), On: numberIn(r, "number"), By: s.repo.Viewer}
	if comment.ReplyTo = numberIn(r, "id"); comment.ReplyTo != 0 {
		i := slices.IndexFunc(s.repo.Comments, func(c Comment) bool { return c.ID == comment.ReplyTo && c.ReplyTo == 0 })
		if i < 0 {
			refuse(w, http.StatusNotFound, "Parent comment not found")
			return
		}
		comment.Path = s.repo.Comments[i].Path
	}
	if err := json.NewDecoder(r.Body).Decode(&comment); err != nil || comment.Body == "" {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	s.repo.Comments = append(s.repo.Comments, comment)
	fmt.Fprintf(s.log, "comment on %d in thread %d:\n%s\n", comment.On, comment.ReplyTo, comment.Body)
	answer(w, comment.rest())
}

func (s *Server) listRuns(w http.ResponseWriter, r *http.Request) {
	answer(w, object{"workflow_runs": restPage(w, r, collect(s.repo.Checks, func(check Check) object {
		status := s.progress(check, r.URL.Query().Get("head_sha"))
		if status == "" {
			return nil
		}
		return object{"name": check.Name, "status": strings.ToLower(status), "html_url": webURL + "/actions/runs/1"}
	}))})
}

func (s *Server) jobLog(w http.ResponseWriter, r *http.Request) {
	if i := numberIn(r, "id") - 1; i >= 0 && i < len(s.repo.Checks) && s.repo.Checks[i].Log != "" {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, s.repo.Checks[i].Log)
	} else {
		refuse(w, http.StatusGone, "Gone")
	}
}
