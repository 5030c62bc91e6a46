package vendors

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/pkg/verify"
)

var (
	headerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$`)
	plainText  = regexp.MustCompile(`^[ -~]{0,100}$`)
)

// describe makes a vendor with no preset, from the same parts as one.
func (s Spec) describe() (v Vendor, err error) {
	v = Vendor{
		Arrays:     true,
		Deadline:   usualDeadline,
		Secret:     secrets.Rule{Phrases: true, PreviousFor: time.Hour},
		SampleType: "sample.created",
	}
	v.Signing, err = s.signing()
	if err != nil {
		return v, err
	}
	v.ID, err = s.field("id", s.ID)
	if err != nil {
		return v, err
	}
	v.Type, err = s.field("type", s.Type)
	if err != nil {
		return v, err
	}
	if v.ID != (Field{}) && strings.EqualFold(v.ID.String(), v.Type.String()) {
		return v, wrong("id", "id and type are in the same place, so all events of one type would be duplicates")
	}
	v.sample = sampleWith(v.ID.Pointer, v.Type.Pointer)
	return v, nil
}

func (s Spec) signing() (verify.Format, error) {
	f := verify.Format{Header: s.SignatureHeader, Prefix: s.SignaturePrefix}
	if !headerName.MatchString(f.Header) {
		return f, wrong("signature_header", `signature_header must be a header's name alone, such as "X-Acme-Signature"`)
	}
	if !plainText.MatchString(f.Prefix) {
		return f, wrong("signature_prefix", `signature_prefix must be short, plain text, such as "sha256="`)
	}
	switch format := strings.ToLower(s.SignatureFormat); {
	case format == "hex" || format == "base64":
		f.Base64 = format == "base64"
	case format == "timestamped" && f.Prefix != "":
		return f, wrong("signature_prefix", "a timestamped header is t=...,v1=..., and has no prefix; remove this line")
	case format == "timestamped":
		f = verify.CalSpark.Format()
		f.Header = s.SignatureHeader
	default:
		return f, &SpecError{
			Key: "signature_format", Problem: fmt.Sprintf("signature_format is %q", s.SignatureFormat),
			Got: format, Choices: []string{"hex", "base64", "timestamped"},
		}
	}
	return f, nil
}

func (s Spec) field(key, text string) (Field, error) {
	where, place, _ := strings.Cut(text, ":")
	where, place = strings.ToLower(strings.TrimSpace(where)), strings.TrimSpace(place)
	switch {
	case text == "":
		return Field{}, nil
	case where == "header" && strings.EqualFold(place, s.SignatureHeader):
		return Field{}, wrong(key, "%s cannot be the signature, which may differ on each retry", key)
	case where == "header" && headerName.MatchString(place):
		return Field{Header: place}, nil
	case where == "body" && printable(place) && jsontext.Pointer(place).IsValid():
		return Field{Pointer: place}, nil
	}
	return Field{}, wrong(key, `%s is %q: want "header:NAME", or "body:" and a JSON pointer, such as "body:/event/%[1]s"`, key, text)
}

// sampleWith makes a sample body that has the id and type at these pointers.
func sampleWith(id, eventType string) string {
	type object = map[string]any
	root := object{"note": "A sample made by calhook", "sample": "{id}"}
	for _, field := range [][2]string{{eventType, "{type}"}, {id, "{id}"}} {
		path := slices.Collect(jsontext.Pointer(field[0]).Tokens())
		parent := root
		for i, name := range path {
			if i == len(path)-1 {
				parent[name] = field[1]
				break
			}
			child, ok := parent[name].(object)
			if !ok {
				child = object{}
				parent[name] = child
			}
			parent = child
		}
	}
	encoded, _ := json.Marshal(root, json.Deterministic(true)) // maps of checked text
	return strings.NewReplacer(`"{id}"`, "{id}", `"{type}"`, "{type}").Replace(string(encoded))
}
