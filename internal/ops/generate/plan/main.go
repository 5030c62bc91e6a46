// Command plan is run by "sam build", through the Makefile. It fails if the
// generated files are stale, and otherwise prints the folder to build a function from.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/calhook/calhook/internal/ops/generate"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: plan LOGICAL_ID")
	}
	plan, err := generate.Read(".")
	if err == nil {
		err = plan.Check()
	}
	if err != nil {
		log.Fatal(err)
	}
	// ConsumerFunction, added by hand, is built from functions/consumer.
	own := strings.ToLower(strings.TrimSuffix(os.Args[1], "Function"))
	fmt.Println("./functions/" + cmp.Or(plan.Program(os.Args[1]), own))
}
