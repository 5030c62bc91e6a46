// Package e2e tests the built functions from outside. One set of scenarios runs
// against the stand-in, against moto (tag moto) and through the SAM CLI (tag sam).
package e2e
