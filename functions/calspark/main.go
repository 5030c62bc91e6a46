// Command calspark is the Lambda function behind POST /calspark.
package main

import (
	"github.com/calhook/calhook/internal/function"
	"github.com/calhook/calhook/internal/source"
)

func main() { function.Main(source.CalSpark) }
