package shelltext

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in an argv for a word whose value is not known yet.
const Unknown = "$(unknown)"

var (
	errEmpty  = errors.New("the command is empty, so it passes whatever the work is; give it the command that checks")
	errHidden = errors.New(`the command exits with 0 even if a program in it fails; leave out what hides the failure, ` +
		`such as "|| true" or "&", and join commands with "&&" rather than ";"`)
)

func errPipe(filter string) error {
	return fmt.Errorf(`a pipe exits with the code of its last program, so "| %s" hides a failure before it. `+
		`Leave that out, since flow logs all output and gives the end of it as feedback. `+
		`Or run the command as bash -o pipefail -c 'COMMAND', or start a script with the lines `+
		`"#!/usr/bin/env bash" and "set -euo pipefail"; plain sh may lack pipefail`, filter)
}

// CheckVerdict returns an error if the exit code of a command, which has these variables, cannot
// be a verdict on the programs in it. A command that it does not wholly understand passes.
func CheckVerdict(argv []string, env map[string]string) error {
	s, understood := follow(argv, env, 0)
	switch {
	case !understood:
		return nil
	case s.endsIn != "":
		return errPipe(s.endsIn)
	case s.exits || s.failed:
		return nil
	case s.filter != "":
		return errPipe(s.filter)
	case s.checks:
		return errHidden
	case s.empty:
		return errEmpty
	}
	return nil // it runs no program, as a plain "true" does on purpose
}

// A shell follows a text's statements, and works out which of them can make it fail.
type shell struct {
	env               map[string]string
	depth             int
	errexit, pipefail bool

	top    syntax.Command // the command of the text itself that is being followed, rather than one inside it
	failed bool           // the one before it can fail
	exits  bool           // one of the statements can end the shell with a failure
	checks bool           // a program runs, whose failure would mean something
	empty  bool           // a shell is given no command
	filter string         // the end of a pipe that hides a failure
	endsIn string         // that of the pipe with which the text ends
	lost   bool           // the text does something that cannot be followed
}

func follow(argv []string, env map[string]string, depth int) (_ *shell, understood bool) {
	const longest, deepest = 128 << 10, 4
	at, text := locate(argv)
	if text < 0 || path.Base(argv[at]) == "fish" || len(argv[text]) > longest || depth > deepest {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(argv[text], "\r\n", "\n")), "")
	if err != nil {
		return nil, false // the shell will say what is wrong
	}
	s := &shell{env: maps.Clone(env), depth: depth, empty: len(file.Stmts) == 0}
	s.survey(file)
	s.set(argv[at+1 : text])
	for _, stmt := range file.Stmts {
		if words := s.wordsOf(stmt.Cmd); len(words) > 0 && words[0] == "set" {
			s.set(words[1:])
			s.failed = false
		} else {
			s.top = stmt.Cmd
			s.failed = s.run(stmt, false)
		}
	}
	// A program that runs the shell, such as timeout, can fail by itself.
	s.exits = s.exits || at > 0 && path.Base(argv[0]) != "env"
	return s, !s.lost
}

// survey forgets the variables that the text sets itself, and looks for what can end it from inside a word.
func (s *shell) survey(file *syntax.File) {
	for _, name := range []string{"SHELLOPTS", "BASH_ENV"} {
		s.lost = s.lost || s.env[name] != ""
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				delete(s.env, n.Name.Value)
			}
		case *syntax.WordIter:
			delete(s.env, n.Name.Value)
		case *syntax.ParamExp:
			s.exits = s.exits || n.Exp != nil && (n.Exp.Op == syntax.ErrorUnset || n.Exp.Op == syntax.ErrorUnsetOrNull)
			s.lost = s.lost || n.Param != nil && strings.EqualFold(n.Param.Value, "PIPESTATUS")
		}
		return true
	})
}

// set takes the options of a shell, or of its set command.
func (s *shell) set(words []string) {
	on := true
	for _, word := range words {
		switch {
		case word == "--":
			return
		case word == Unknown:
			s.lost = true
		case word == "pipefail":
			s.pipefail = on
		case word == "errexit":
			s.errexit = on
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
			if on = word[0] == '-'; strings.Contains(word, "e") {
				s.errexit = on
			}
		}
	}
}

// run follows a statement, and returns whether it can fail. A failure that is tested does not end the shell.
func (s *shell) run(stmt *syntax.Stmt, tested bool) bool {
	tested = tested || stmt.Negated || stmt.Background
	s.endsIn = ""
	failed := s.command(stmt.Cmd, tested)
	if stmt.Negated || stmt.Background {
		failed, s.endsIn = !stmt.Background, ""
	}
	if slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrIn }) {
		failed = s.outcome(true, tested)
	}
	return failed
}

func (s *shell) runAll(stmts []*syntax.Stmt, tested bool) (failed bool) {
	for _, stmt := range stmts {
		failed = s.run(stmt, tested)
	}
	return failed
}

// outcome applies set -e.
func (s *shell) outcome(failed, tested bool) bool {
	s.exits = s.exits || failed && s.errexit && !tested
	return failed
}

func (s *shell) command(command syntax.Command, tested bool) (failed bool) {
	switch c := command.(type) {
	case nil, *syntax.DeclClause:
		return false
	case *syntax.CallExpr:
		return s.call(c, tested)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return s.pipe(c, tested)
		}
		return s.pair(c, tested)
	case *syntax.Block:
		return s.runAll(c.Stmts, tested)
	case *syntax.Subshell:
		return s.outcome(s.runAll(c.Stmts, tested), tested)
	case *syntax.TimeClause:
		return c.Stmt != nil && s.run(c.Stmt, tested)
	case *syntax.IfClause:
		otherwise := s.runAll(c.Cond, true)
		failed = s.runAll(c.Then, tested)
		failed = otherwise && c.Else != nil && s.command(c.Else, tested) || failed
	case *syntax.WhileClause:
		s.runAll(c.Cond, true)
		failed = s.runAll(c.Do, tested)
	case *syntax.ForClause:
		failed = s.runAll(c.Do, tested)
	case *syntax.CaseClause:
		for _, item := range c.Items {
			failed = s.runAll(item.Stmts, tested) || failed
		}
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		s.checks = true
		return s.outcome(true, tested)
	default:
		s.lost = true
	}
	s.endsIn = "" // a branch may not be the one that runs
	return failed
}

// pair follows && or ||.
func (s *shell) pair(c *syntax.BinaryCmd, tested bool) bool {
	first := s.run(c.X, true)
	if c.Op == syntax.AndStmt {
		return s.run(c.Y, tested) || first
	}
	endsIn := s.endsIn // what follows || is only how a failure is reported
	failed := first && s.run(c.Y, tested)
	s.endsIn = endsIn
	return failed
}

func (s *shell) pipe(c *syntax.BinaryCmd, tested bool) bool {
	first := s.run(c.X, tested || !s.pipefail)
	s.endsIn = ""
	words := s.wordsOf(c.Y.Cmd)
	if !isFilter(words) || c.Y.Negated {
		return s.outcome(s.run(c.Y, tested) || s.pipefail && first, tested)
	}
	if !s.pipefail && s.checks {
		s.filter = path.Base(words[0])
		if slices.Contains([]string{"cat", "tail", "tee"}, s.filter) && !s.onlyShows(c.X) {
			s.endsIn = s.filter
		}
	}
	return s.outcome(s.pipefail && first, tested)
}

// isFilter knows the programs that succeed whatever is piped into them.
func isFilter(words []string) bool {
	if len(words) == 0 {
		return false
	}
	switch name, args := path.Base(words[0]), strings.Join(words[1:], " "); name {
	case "cat", "cut", "head", "less", "more", "nl", "tac", "tail", "tee", "tr", "ts", "uniq", "wc":
		return true
	case "sed": // whose command q takes an exit code
		return !strings.ContainsAny(args, "qQ") && !strings.Contains(args, "-f") && !slices.Contains(words, Unknown)
	case "sort": // whose option -c checks the order
		return !strings.ContainsAny(args, "cC") && !slices.Contains(words, Unknown)
	}
	return false
}

// onlyShows says whether the start of a pipe is there for its output, as in a report after the check.
func (s *shell) onlyShows(stmt *syntax.Stmt) bool {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return s.onlyShows(pipe.X)
	}
	words := s.wordsOf(stmt.Cmd)
	if len(words) > 1 && words[0] == "git" {
		judges := func(word string) bool { return word == "--exit-code" || word == "--check" }
		return slices.Contains([]string{"diff", "log", "show", "status"}, words[1]) && !slices.ContainsFunc(words, judges)
	}
	shows := []string{"date", "du", "echo", "env", "find", "ls", "printf"}
	return isFilter(words) || len(words) > 0 && slices.Contains(shows, words[0])
}

func (s *shell) call(c *syntax.CallExpr, tested bool) bool {
	words := s.wordsOf(c)
	if len(words) == 0 { // an assignment has the exit code of a $(...) in it
		return s.outcome(substitutes(c), tested)
	}
	switch words[0] {
	case ":", "echo", "printf", "true", "umask", "unset":
		return false
	case "cd": // it prepares for a check, and is none
		return true
	case "exit":
		code := append(words, "$?")[1]
		if len(c.Args) > 1 && variableIn(c.Args[1]) == "?" {
			code = "$?"
		}
		s.exits = s.exits || code != "0" && (code != "$?" || s.failed || c != s.top)
		return false
	case "eval":
		if !slices.Contains(words, Unknown) {
			return s.outcome(s.nested(s.evalArgv(words[1:])), tested)
		}
		s.lost = true
	case ".", "alias", "builtin", "command", "emulate", "exec", "kill", "return",
		"set", "setopt", "shopt", "source", "trap":
		s.lost = s.lost || !slices.Equal(words[:min(2, len(words))], []string{"command", "-v"})
	case Unknown:
		s.exits = true
	}
	return s.outcome(s.nested(words), tested)
}

// evalArgv returns a command that does what eval does here.
func (s *shell) evalArgv(words []string) []string {
	argv := []string{"sh"}
	if s.errexit {
		argv = append(argv, "-e")
	}
	if s.pipefail {
		argv = append(argv, "-o", "pipefail")
	}
	return append(argv, "-c", strings.Join(words, " "))
}

// nested returns whether a program can fail, and follows it if it is a shell.
func (s *shell) nested(argv []string) bool {
	inner, understood := follow(argv, nil, s.depth+1)
	if !understood || !isShell(argv[0]) {
		s.checks, s.lost = true, s.lost || inner != nil && inner.lost
		return true
	}
	s.checks, s.empty, s.endsIn = s.checks || inner.checks, s.empty || inner.empty, inner.endsIn
	if inner.filter != "" {
		s.filter = inner.filter
	}
	return inner.exits || inner.failed
}

func substitutes(node syntax.Node) (found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		_, is := node.(*syntax.CmdSubst)
		found = found || is
		return !found
	})
	return found
}
