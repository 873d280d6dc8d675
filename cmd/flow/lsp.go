package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/lsp"
)

func (a *app) lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server for your editor",
		Long: "Speak the Language Server Protocol on standard input and output. Your editor starts this command,\n" +
			"and then shows mistakes as you type, completes and explains names, renames stages and formats files.\n" +
			"The page docs/editors.md has the set-up for Neovim, Helix and VS Code.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := executable()
			if err != nil {
				return err
			}
			stream := struct {
				io.ReadCloser
				io.Writer
			}{os.Stdin, os.Stdout}
			if err := lsp.Serve(cmd.Context(), stream, lsp.Options{Executable: self, Bundled: bundledNames()}); err != nil {
				a.out.Problem(err)
				return cli.Failed
			}
			return nil
		},
	}
	cmd.Flags().Bool("stdio", false, "use standard input and output, as always; some editors pass this flag")
	return cmd
}
