// Command calberry is the Lambda function behind POST /calberry.
package main

import (
	"github.com/calhook/calhook/internal/function"
	"github.com/calhook/calhook/internal/source"
)

func main() { function.Main(source.Calberry) }
