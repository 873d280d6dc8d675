package stage

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/work"
)

func planCommit(site Site) (Job, error) {
	message, err := site.Scope.Text(site.Block.Commit.Message)
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(message) == "" {
		return nil, site.Scope.Invalid(site.Block.Commit.Message, errors.New("it is blank, and a commit needs a message"))
	}
	tools := site.Tools

	return func(ctx context.Context) (Result, error) {
		output := tools.Files.CaptureLog(site.Path, 8<<10)
		var confinement *proc.Confinement
		head, isNew, err := tools.Checkpoints.Commit(ctx, site.Scope.Dir, site.Path, work.CommitRequest{
			Message: tools.Secrets.Text(message),
			Secrets: tools.Secrets.FindAll,
			Program: proc.Command{Env: site.Environment(), Stdout: output.Stdout, Stderr: output.Stderr},
			Confine: func(program *proc.Command, needs []string) error {
				defer func() { confinement = program.Confinement }()
				return site.confine(program, site.Block.Commit.Limits, needs...)
			},
			Pool: tools.Pool,
		})
		fields := Fields{"commit": Field(head), "committed": Field(isNew), "log": Field(output.LogPath())}
		result := Result{Fields: fields, Log: output.LogPath()}
		if err := output.Close(); err != nil {
			return result, err
		}
		printed := strings.TrimSpace(output.End())
		if err != nil {
			printed += explainDenial(confine.Denied(confinement, printed))
		}
		switch {
		case errors.Is(err, work.ErrRefused):
			result.Rejected = true
			result.Feedback = strings.TrimSpace("A hook of the repository has refused the commit.\n" + printed)
			return result, nil
		case err != nil && printed != "":
			return result, fmt.Errorf("%w\n%s", err, lastLines(printed, 15))
		}
		return result, err
	}, nil
}
