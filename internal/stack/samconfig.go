package stack

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/BurntSushi/toml"
)

// readSAMConfig reads what "sam deploy" would use. A missing file is empty.
func readSAMConfig(path, env string) (Options, error) {
	var file map[string]any
	if _, err := toml.DecodeFile(path, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Options{}, fmt.Errorf("%s: %w", path, err)
	}
	table := func(in map[string]any, name string) map[string]any {
		found, _ := in[name].(map[string]any)
		return found
	}
	get := func(key string) string {
		for _, command := range []string{"deploy", "global"} {
			if value, ok := table(table(table(file, env), command), "parameters")[key].(string); ok {
				return strings.TrimSpace(value)
			}
		}
		return ""
	}
	return Options{Name: get("stack_name"), Profile: get("profile"), Region: get("region")}, nil
}
