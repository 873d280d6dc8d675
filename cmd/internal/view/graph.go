package view

// Graph prints the picture of a workflow, from which its package has kept all control characters.
func (o *Output) Graph(format, picture string) error {
	if o.JSON {
		return Document(o, struct {
			Format string `json:"format"`
			Graph  string `json:"graph"`
		}{format, picture})
	}
	_, err := o.stdout.WriteString(picture)
	return err
}
