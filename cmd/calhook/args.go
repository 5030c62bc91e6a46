package main

import (
	"regexp"
	"slices"
)

var (
	// An address has a port, and a host that no event id is likely to start with.
	address = regexp.MustCompile(`^(http://\S+|(localhost|[\d.]*|\[[\da-fA-F:]+\]):\d{1,5})$`)
	port    = regexp.MustCompile(`^\d{4,5}$`)
)

// joinLocal lets --local take its address after a space. The flag's value is
// optional, so it would otherwise be read as an argument.
func joinLocal(args []string) []string {
	i := slices.Index(args, "--local")
	if i < 0 || i+1 == len(args) || !address.MatchString(args[i+1]) {
		return args
	}
	return slices.Replace(slices.Clone(args), i, i+2, "--local="+args[i+1])
}

// meant guesses at the command behind a usage error, or gives "".
func meant(args []string) string {
	// A bare number could also be an event's id.
	i := slices.Index(args, "--local")
	if i >= 0 && i+1 < len(args) && port.MatchString(args[i+1]) {
		return "for another port, write --local=" + args[i+1]
	}
	i = slices.Index(args, "event")
	if i >= 0 && i+1 < len(args) && slices.Contains([]string{"list", "show", "replay", "erase"}, args[i+1]) {
		return "did you mean: calhook events " + args[i+1]
	}
	return ""
}
