// Command calspark is the Lambda function behind POST /calspark.
package main

import (
	"github.com/calhook/calhook/internal/receiver/function"
	"github.com/calhook/calhook/internal/vendors"
)

func main() { function.Main(vendors.CalSpark) }
