package replay

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	// maxToken leaves room for the rest of the command in the shortest line that
	// a terminal takes, which is 1,024 bytes on macOS.
	maxToken   = 800
	fileSuffix = ".token"
)

// A token holds a plan, or the name of a file that holds its token.
type token struct {
	Plan
	File string
}

func (t token) encode() (string, error) {
	encoded, err := json.Marshal(t, json.OmitZeroStructFields(true))
	return base64.RawURLEncoding.EncodeToString(encoded), err
}

func decode(text string) (token, error) {
	damaged := errors.New("the resume token is damaged or incomplete")
	encoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return token{}, damaged
	}
	var t token
	err = json.Unmarshal(encoded, &t)
	if err != nil || (t.ReplayID == "" && t.File == "") {
		return token{}, damaged
	}
	return t, nil
}

// Token is the whole plan as one shell word, so the vendor's ids are never part
// of a command.
func (p Plan) Token() (string, error) { return token{Plan: p}.encode() }

// Save writes the plan's token to a new temporary file, which outlives a closed
// terminal. The word that it returns fits any shell: the token if that is short,
// and otherwise one that names the file. If the file cannot be written, the word
// is the whole token, however long.
func (p Plan) Save() (word, file string, err error) {
	whole, err := p.Token()
	if err != nil {
		return "", "", err
	}
	f, err := os.CreateTemp("", "calhook-replay-*"+fileSuffix)
	if err != nil {
		return whole, "", err
	}
	_, err = fmt.Fprintln(f, whole)
	if err := errors.Join(err, f.Close()); err != nil {
		return whole, "", err
	}
	if len(whole) <= maxToken {
		return whole, f.Name(), nil
	}
	word, err = token{File: f.Name()}.encode()
	return word, f.Name(), err
}

// ParseToken takes a token, or the name of a file that Save wrote.
func ParseToken(text string) (Plan, error) {
	if strings.HasSuffix(text, fileSuffix) {
		return readToken(text)
	}
	t, err := decode(text)
	if t.File != "" {
		return readToken(t.File)
	}
	return t.Plan, err
}

func readToken(file string) (Plan, error) {
	text, err := os.ReadFile(file) //nolint:gosec // the user's own file
	if err != nil {
		return Plan{}, fmt.Errorf("the rest of this replay is listed in a file on the machine that ran it: %w", err)
	}
	t, err := decode(string(text))
	return t.Plan, err
}
