package generate

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/calhook/calhook/internal/vendors"
)

//go:embed parts.tmpl
var partsText string

var parts = template.Must(template.New("").Delims("<<", ">>").Funcs(template.FuncMap{
	"program":          program,
	"describedHeaders": describedHeaders,
	"quote":            func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" },
}).Parse(partsText))

// Template fills in a template's generated parts, and leaves the rest as it is.
func Template(old []byte, list vendors.List) ([]byte, error) {
	text := string(old)
	for _, name := range []string{"resources", "outputs"} {
		between := regexp.MustCompile(`(?ms)^ *# BEGIN generated ` + name + `\b.*?\n(.*?)^ *# END generated ` + name + `\b`)
		found := between.FindAllStringSubmatchIndex(text, -1)
		if len(found) != 1 {
			return nil, fmt.Errorf(`it must have one line "# BEGIN generated %s", and later one "# END generated %[1]s"`, name)
		}
		var part strings.Builder
		err := parts.ExecuteTemplate(&part, name, list)
		if err != nil {
			return nil, err
		}
		start, end := found[0][2], found[0][3]
		text = text[:start] + withLineEndsOf(text[:start], part.String()) + text[end:]
	}

	// A resource added by hand can have a name that a new vendor needs.
	var sections struct {
		Resources map[string]yaml.Node `yaml:"Resources"`
		Outputs   map[string]yaml.Node `yaml:"Outputs"`
	}
	err := yaml.Unmarshal([]byte(text), &sections)
	if err != nil {
		return nil, fmt.Errorf("it would not be valid with these vendors; if a name is defined twice, rename yours or the vendor: %w", err)
	}
	return []byte(text), nil
}

// withLineEndsOf keeps a file that Windows saved all in CRLF.
func withLineEndsOf(old, text string) string {
	if strings.HasSuffix(old, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// describedHeaders lists the signature headers that no preset has, so that each
// function can tell a request that was meant for another.
func describedHeaders(list vendors.List) string {
	var headers []string
	for _, v := range list {
		if v.Spec.SignatureHeader != "" {
			headers = append(headers, v.Spec.SignatureHeader)
		}
	}
	return strings.Join(headers, " ")
}

var vendorOutput = regexp.MustCompile(`(?m)^  \w+Vendor: \{Value: '\{"name":"([a-z0-9-]+)"`)

func removedVendors(old []byte, list vendors.List) (names []string) {
	for _, match := range vendorOutput.FindAllSubmatch(old, -1) {
		if name := string(match[1]); !slices.Contains(list.Names(), name) {
			names = append(names, name)
		}
	}
	return names
}
