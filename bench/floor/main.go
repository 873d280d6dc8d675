// Floor is the least that a durable engine can do: floor STAGES FOLDER runs /bin/true
// that often, and syncs a line to a file after each.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

func main() {
	stages, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	journal, err := os.Create(filepath.Join(os.Args[2], "journal"))
	if err != nil {
		log.Fatal(err)
	}
	for stage := range stages {
		runErr := exec.Command("/bin/true").Run()
		_, writeErr := fmt.Fprintln(journal, "finished stage", stage)
		if err := cmp.Or(runErr, writeErr, journal.Sync()); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(stages)
}
