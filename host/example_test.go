package host_test

import (
	"context"
	"fmt"
	"log"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
)

func Example() {
	w, err := host.Load("testdata/greet.hcl")
	if err != nil {
		log.Fatal(err)
	}
	run, err := host.Start(context.Background(), w, host.StartOptions{
		Input: map[string]workflow.Given{"name": workflow.FromText("Go")},
		Options: host.Options{
			OnEvent: func(e event.Event) {
				if end, ok := e.Body.(*event.StageEnd); ok {
					fmt.Println(e.Stage, end.Outcome)
				}
			},
		},
	})
	if err != nil {
		log.Fatal(err) // refused: nothing was started
	}
	summary, err := run.Wait()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Status, string(summary.Result.JSON))
	// Output:
	// greet ok
	// polite ok
	// succeeded "Hello, Go"
}
