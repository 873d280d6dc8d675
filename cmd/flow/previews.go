package main

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/preview"
)

const (
	refArgument = "a bundle or a session"
	refHelp     = "REF is the folder of a bundle or a live session, or the manifest.json or session.json in it."
)

func (a *app) previewsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "previews",
		Short: "Read published previews, as text or in a browser",
		Long: `Read the previews that flow or CLI-Anything has published.
Publish with "flow preview"; read with "flow previews", which never renders and never changes a bundle.

` + refHelp,
		Example: `  flow preview capture --project scene.blend      # publish: prints a bundle's folder
  flow previews inspect BUNDLE                    # read it
  flow preview live start --project scene.blend   # publish: prints a session's folder
  flow previews watch SESSION --open              # follow it in a browser`,
	}
	cmd.AddCommand(a.previewsInspectCommand(), a.previewsHTMLCommand(), a.previewsWatchCommand(), a.previewsOpenCommand())
	return group(cmd)
}

func (a *app) previewsInspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "inspect REF",
		Short: "Print a preview's summary, files and steps",
		Long:  "Print a preview's summary, files and latest steps. With --json, print every step.\n\n" + refHelp,
		Args:  cli.OneArgument(refArgument),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, isSession, err := preview.Resolve(args[0])
			if err != nil {
				return err
			}
			if isSession {
				live, err := preview.OpenSession(dir)
				if err != nil {
					return err
				}
				return a.out.InspectedSession(live)
			}
			bundle, err := preview.OpenBundle(dir)
			if err != nil {
				return err
			}
			return a.out.InspectedBundle(bundle)
		},
	}
}

func (a *app) previewsHTMLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "html REF",
		Short: "Write a preview's page as one file that can be shared",
		Long: "Write a preview's page to a file, and print its path. The file holds its pictures and clips,\n" +
			"and is at most 25 MB. Pictures of older steps that do not fit are left out.\n\n" + refHelp,
		Args: cli.OneArgument(refArgument),
	}
	file := cmd.Flags().StringP("output", "o", "",
		"write to `FILE` (default live.html in a session, BUNDLE.html beside a bundle)")
	link := cmd.Flags().Bool("link", false, "link to the pictures, so the page is small but cannot be moved")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		write := dashboard.WritePreview
		if *link {
			write = dashboard.WriteLinkedPreview
		}
		path, err := write(args[0], *file)
		if err != nil {
			return err
		}
		return a.reportPreviewPage(path, false)
	}
	return cmd
}

func (a *app) previewsWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch REF",
		Short: "Serve a page that follows a preview",
		Long: "Serve a page that updates by itself, on 127.0.0.1 until Ctrl-C, and print its link.\n" +
			"Only those who have the link can see the page.\n\n" + refHelp,
		Args: cli.OneArgument(refArgument),
	}
	port := cmd.Flags().Uint16("port", 0, "listen on port `N` (default any that is free)")
	open := cmd.Flags().Bool("open", false, "open the page in a browser")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.watchPreview(cmd.Context(), args[0], *port, *open)
	}
	return cmd
}

func (a *app) previewsOpenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open REF",
		Short: "Show a preview in a browser",
		Long: `Show a preview in $BROWSER, or else the system's browser: a bundle as "html" does, a session as "watch" does.

` + refHelp,
		Args: cli.OneArgument(refArgument),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, isSession, err := preview.Resolve(args[0])
		switch {
		case err != nil:
			return err
		case isSession:
			return a.watchPreview(cmd.Context(), args[0], 0, true)
		}
		path, err := dashboard.WritePreview(args[0], "")
		if errors.Is(err, dashboard.ErrTooLarge) {
			path, err = dashboard.WriteLinkedPreview(args[0], "")
		}
		if err != nil {
			return err
		}
		return a.reportPreviewPage(path, true)
	}
	return cmd
}

func (a *app) reportPreviewPage(path string, open bool) (err error) {
	page := view.PreviewPage{Path: path, URL: (&url.URL{Scheme: "file", Path: path}).String()}
	if open {
		if err = openBrowser(page.URL); err != nil {
			a.out.Problem(err)
			page.Error, err = err.Error(), cli.Failed
		}
	}
	return cmp.Or(a.out.PreviewPage(page), err)
}

func (a *app) watchPreview(ctx context.Context, ref string, port uint16, open bool) error {
	handler, err := dashboard.WatchPreview(ref)
	if err != nil {
		return err
	}
	return a.serve(ctx, handler, port, open)
}
