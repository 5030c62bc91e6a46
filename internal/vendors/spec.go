package vendors

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Spec is a vendor's entry in calhook.toml. As JSON it is also what a function
// and the commands learn of the vendor from its stack.
type Spec struct {
	Name   string `json:"name"`
	Preset string `json:"preset,omitzero"`

	SignatureHeader string `json:"signature_header,omitzero"`
	SignatureFormat string `json:"signature_format,omitzero"`
	SignaturePrefix string `json:"signature_prefix,omitzero"`
	ID              string `json:"id,omitzero"`
	Type            string `json:"type,omitzero"`

	Forward            bool `json:"forward,omitzero"`
	ForwardConcurrency int  `json:"forward_concurrency,omitzero"`

	VisibilitySeconds int `json:"visibility_seconds,omitzero"`
	MaxReceives       int `json:"max_receives,omitzero"`
}

// A SpecError is a mistake in a Spec.
type SpecError struct {
	Key     string // empty if it is about the whole entry
	Problem string
	// Got is a value that had to be one of Choices.
	Got     string
	Choices []string
}

func (e *SpecError) Error() string { return e.Problem }

func wrong(key, format string, args ...any) error {
	return &SpecError{Key: key, Problem: fmt.Sprintf(format, args...)}
}

// New makes the vendor that a Spec describes. The error is a [*SpecError].
func New(s Spec) (Vendor, error) {
	err := checkName(s.Name)
	if err != nil {
		return Vendor{}, err
	}
	err = s.checkConsumer()
	if err != nil {
		return Vendor{}, err
	}
	v, err := s.base()
	if err != nil {
		return Vendor{}, err
	}
	if v.Name != s.Name {
		v.Title = s.Name
	}
	v.Name = s.Name
	v.Spec = s
	return v, nil
}

// base is the preset, or the description in place of one.
func (s Spec) base() (Vendor, error) {
	described := s.SignatureHeader+s.SignatureFormat+s.SignaturePrefix+s.ID+s.Type != ""
	presetName := strings.ToLower(cmp.Or(s.Preset, s.Name))
	// Those two have functions of their own.
	_, err := Default.Find(s.Name)
	if err == nil && (described || presetName != s.Name) {
		return Vendor{}, wrong("", "%s is always its own preset; give this vendor another name", s.Name)
	}
	if described && s.Preset != "" {
		return Vendor{}, wrong("preset", "a preset already says how a vendor signs; remove it, or the signature_, id and type keys")
	}
	if described {
		return s.describe()
	}

	v, err := Presets.Find(presetName)
	if err == nil {
		return v, nil
	}
	problem := &SpecError{Key: "preset", Problem: fmt.Sprintf("there is no preset %q", presetName), Got: presetName, Choices: Presets.Names()}
	if s.Preset == "" {
		problem.Problem += ", so this vendor needs preset, or signature_header and signature_format"
	}
	return Vendor{}, problem
}

// Visibility is how many seconds a received message stays hidden.
func (s Spec) Visibility() int {
	if s.Forward {
		return 270 // six times the forwarder's timeout, as AWS advises
	}
	return cmp.Or(s.VisibilitySeconds, 180)
}

// Receives is how often a message is received before it is a dead letter.
func (s Spec) Receives() int {
	if s.Forward {
		return ForwardReceives
	}
	return cmp.Or(s.MaxReceives, 5)
}

// ForwardReceives is the 42 or so attempts of three days, and room for receives
// that end in no attempt.
const ForwardReceives = 60

// Concurrency is how many instances of the forwarder may run.
func (s Spec) Concurrency() int { return cmp.Or(s.ForwardConcurrency, 2) }

func (s Spec) checkConsumer() error {
	const own = "%s is for a consumer of your own, and the forwarder has its own schedule; remove it, or forward"
	switch {
	case s.Forward && s.VisibilitySeconds != 0:
		return wrong("visibility_seconds", own, "visibility_seconds")
	case s.Forward && s.MaxReceives != 0:
		return wrong("max_receives", own, "max_receives")
	}
	return nil
}

// String is the Spec as JSON.
func (s Spec) String() string {
	encoded, _ := json.Marshal(s) // it has only checked text and numbers
	return string(encoded)
}

// Parse makes a vendor from a Spec's JSON.
func Parse(encoded string) (Vendor, error) {
	var s Spec
	err := json.Unmarshal([]byte(encoded), &s)
	if err != nil {
		return Vendor{}, fmt.Errorf("not a vendor as calhook generate writes it: %w", err)
	}
	return New(s)
}
