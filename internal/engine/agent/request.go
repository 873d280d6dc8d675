package agent

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// longValue is the size from which a context value is worth sending only once.
const longValue = 1 << 10

// A request is the text and pictures of one call.
type request struct {
	text    strings.Builder
	images  []event.Image
	omitted []string
	// sent has a digest of each context value in the text, by name. A short one's
	// counts too, since it displaces a long one that went by the same name.
	sent map[string]string
}

func (r *request) section(title, body string) {
	if r.text.Len() > 0 {
		r.text.WriteString("\n\n")
	}
	fmt.Fprintf(&r.text, "# %s\n\n%s", title, body)
}

// compose writes a call's request. lastAnswer is the text of an answer that did not fit, or came before a message.
func compose(task *Task, t turn, can sdk.Capabilities, lastAnswer string) *request {
	r := &request{sent: map[string]string{}}
	answered := t.work.Answer != nil
	reask := answered && len(t.work.Answer.Problems) > 0
	if !answered && t.work.Reverted == nil || !t.continues() {
		r.text.WriteString(task.Prompt)
		r.addContext(task, t)
		if task.Feedback != "" {
			r.section("Feedback", task.Feedback)
		}
		r.images = task.Images
	}
	if t.conversation.Inherited {
		r.section("Moved", "The work has moved to a copy of the files, in "+t.conversation.Dir+". "+
			"Work only there. The directory in which you have worked so far is no longer yours, so do not use its paths.")
	}
	if len(task.Changed) > 0 && !t.continues() {
		r.section("Changed so far", "This work was begun in another conversation, which has changed these files:\n\n"+
			listOf(task.Changed, len(task.Changed)))
	}
	if t.work.Resumed != "" {
		r.section("Resumed", t.work.Resumed+"\n\nSome of this work may be done already. "+
			"See how it stands, and continue it; do not start over.")
	}
	if reverted := t.work.Reverted; reverted != nil {
		r.section("Protected files", protectedNotice(reverted))
	}
	if answered && !t.continues() {
		r.section("Your last answer", lastAnswer)
	}
	messages := t.messages
	if !t.continues() {
		messages = slices.Concat(t.work.Told, messages)
	}
	if len(messages) > 0 {
		r.section(messageTitle, joinMessages(messages)+"\n\n"+afterMessage)
	}
	if reask {
		r.section("Answer again", "Your answer does not have the required form:\n\n- "+
			strings.Join(t.work.Answer.Problems, "\n- ")+"\n\nThe work itself need not be done again.")
	}
	if task.Output != nil && (reask || !can.TypedOutput) {
		r.section("Form of the answer", "Give your final answer as JSON that fits this JSON Schema:\n\n"+
			string(askedType(*task.Output, can).Schema()))
	}
	return r
}

// listOf lists the first hundred of count files.
func listOf(names []string, count int) string {
	names = names[:min(len(names), 100)]
	list := "- " + strings.Join(names, "\n- ")
	if rest := count - len(names); rest > 0 {
		list += fmt.Sprintf("\n- and %d more", rest)
	}
	return list
}

func protectedNotice(reverted *event.Revert) string {
	list := listOf(reverted.Paths, reverted.Count)
	return "You may not change, remove or create these files, so they have been put back as they were:\n\n" + list +
		"\n\nYour other changes are kept. Finish the work without touching these files, and answer again. " +
		"If it cannot be done that way, say so."
}

func (r *request) addContext(task *Task, t turn) {
	for _, section := range task.Context {
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(section.Text)))[:32]
		held, known := t.conversation.Held[section.Name]
		if len(section.Text) >= longValue && held == digest {
			r.omitted = append(r.omitted, section.Name)
			continue
		}
		r.section(section.Name, section.Text)
		if len(section.Text) >= longValue || known {
			r.sent[section.Name] = digest
		}
	}
	if len(r.omitted) > 0 {
		r.section("Already received", "These are unchanged since you received them earlier in this conversation:\n\n- "+
			strings.Join(r.omitted, "\n- "))
	}
}

// wrapperField holds an answer that is no object, for runtimes that take a schema.
const wrapperField = "value"

// askedType is the type that the model is asked for. Every runtime's schema needs an object at its root.
func askedType(output value.Type, can sdk.Capabilities) value.Type {
	if output.Kind == value.Object || !can.TypedOutput {
		return output
	}
	return value.Type{Kind: value.Object, Fields: []value.Field{{Name: wrapperField, Type: output}}}
}
