package diagnose

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/calhook/calhook/internal/vendors"
)

var namedLine = regexp.MustCompile(`^([\w.-]+)\s*:\s*(.*)$`)

// Headers reads pasted lines of "Name: value". A line with no name is the signature.
func Headers(v vendors.Vendor, pasted []string) http.Header {
	h := http.Header{}
	for line := range strings.Lines(strings.Join(pasted, "\n")) {
		line = strings.TrimSpace(line)
		named := namedLine.FindStringSubmatch(line)
		prefix := v.Signing.Prefix // it can have a colon too
		switch {
		case named != nil && (prefix == "" || !strings.HasPrefix(line, prefix)):
			h.Set(named[1], named[2])
		case line != "" && !v.Signs(h):
			h.Set(v.Signing.Header, line)
		}
	}
	return h
}
