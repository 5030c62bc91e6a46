// Command receiver is the Lambda function of any vendor in calhook.toml but the
// default two. The setting VENDOR describes it.
package main

import (
	"fmt"
	"os"

	"github.com/calhook/calhook/internal/boot"
	"github.com/calhook/calhook/internal/receiver/function"
	"github.com/calhook/calhook/internal/vendors"
)

func main() {
	v, err := vendors.Parse(os.Getenv("VENDOR"))
	if err != nil {
		boot.Check(fmt.Errorf("VENDOR: %w", err))
	}
	function.Main(v)
}
