package view

import (
	"fmt"
	"strings"

	"github.com/flow/flow/internal/lang/eval"
)

// Formatted lists the files that flow fmt changed, or would change, and says why it passed over others.
func (o *Output) Formatted(changed []string, problems []error) error {
	texts := []string{}
	for _, problem := range problems {
		o.Problem(problem)
		texts = append(texts, problem.Error())
	}
	if o.JSON {
		return Document(o, struct {
			Changed []string `json:"changed"`
			Errors  []string `json:"errors"`
		}{append([]string{}, changed...), texts})
	}
	var lines []line
	for _, path := range changed {
		lines = append(lines, line{{path, plain}})
	}
	return o.stdout.print(lines...)
}

// Initialised names the files that flow init wrote, and offers commands. The commit is empty for a ready workflow.
func (o *Output) Initialised(files []string, commit string, next []string) error {
	if o.JSON {
		return Document(o, struct {
			Files  []string `json:"files"`
			Commit string   `json:"commit,omitempty"`
			Next   []string `json:"next"`
		}{files, commit, next})
	}
	switch {
	case len(files) == 0:
		o.Note("this workflow is here already", next...)
	case commit == "":
		o.Note("wrote "+strings.Join(files, ", "), next...)
	default:
		o.Note(fmt.Sprintf("wrote %s from commit %.12s", strings.Join(files, ", "), commit))
		o.Note("read these files before you run or test the workflow, since its commands run as you", next...)
	}
	return nil
}

// Inputs describes a workflow's inputs, and ends with the usage of the command that takes them.
func (o *Output) Inputs(w *eval.Workflow, usage string) error {
	type input struct {
		Name        string `json:"name"`
		Type        string `json:"type"`
		Required    bool   `json:"required"`
		Default     string `json:"default,omitempty"` // as HCL
		Description string `json:"description,omitempty"`
	}
	inputs := []input{}
	for _, in := range w.Inputs {
		inputs = append(inputs, input{in.Name, in.Type.String(), in.Default == nil, w.Written(in.Default), in.Description})
	}
	if o.JSON {
		return Document(o, struct {
			Workflow    string  `json:"workflow"`
			Description string  `json:"description,omitempty"`
			Inputs      []input `json:"inputs"`
		}{w.Name, w.Description, inputs})
	}

	heading := "Inputs:"
	if len(inputs) == 0 {
		heading = "It takes no inputs."
	}
	lines := []line{{{w.Name, bold}}}
	if w.Description != "" {
		lines = append(lines, wrap(w.Description, "  ", plain, o.stdout.width())...)
	}
	lines = append(lines, nil, line{{heading, plain}})
	for _, in := range inputs {
		need := "required"
		if !in.Required {
			need = "default " + oneLine(in.Default)
		}
		lines = append(lines, line{{"  --input " + in.Name + "=VALUE", bold}, {"  " + dotted(in.Type, need), faint}})
		if in.Description != "" {
			lines = append(lines, wrap(in.Description, "      ", plain, o.stdout.width())...)
		}
	}
	for text := range strings.SplitSeq("\n"+strings.TrimSpace(usage), "\n") {
		lines = append(lines, line{{text, plain}})
	}
	return o.stdout.print(lines...)
}

// Offer is a word and its description, as a shell's completion takes them.
func Offer(word, description string) string { return oneLine(word) + "\t" + oneLine(description) }
