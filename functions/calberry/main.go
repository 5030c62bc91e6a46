// Command calberry is the Lambda function behind POST /calberry.
package main

import (
	"github.com/calhook/calhook/internal/receiver/function"
	"github.com/calhook/calhook/internal/vendors"
)

func main() { function.Main(vendors.Calberry) }
