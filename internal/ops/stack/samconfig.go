package stack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
)

const defaultEnv = "default"

// samFiles are in SAM's order. It reads the first that exists, and no other.
var samFiles = []struct {
	name   string
	decode func([]byte, any) error
}{
	{"samconfig.toml", toml.Unmarshal},
	{"samconfig.yaml", yaml.Unmarshal},
	{"samconfig.yml", yaml.Unmarshal},
}

type table = map[string]any

// readSAMConfig reads what "sam deploy" would use. Only the default environment
// may be missing: a mistyped one would lead to the shell's region and account.
func readSAMConfig(env string) (Options, error) {
	name, file, err := readSAMFile()
	if err != nil {
		return Options{}, fmt.Errorf("%s: %w", name, err)
	}
	env = cmp.Or(env, defaultEnv)
	commands := within(file, env)
	if commands == nil && env != defaultEnv {
		if name == "" {
			return Options{}, fmt.Errorf("no environment %q: this folder has no samconfig.toml, .yaml or .yml", env)
		}
		return Options{}, fmt.Errorf("%s has no environment %q, only %q", name, env, environments(file))
	}
	get := func(key string) string {
		for _, command := range []string{"deploy", "global"} {
			parameters := within(within(commands, command), "parameters")
			if value, ok := parameters[key].(string); ok {
				return strings.TrimSpace(value)
			}
		}
		return ""
	}
	return Options{Name: get("stack_name"), Profile: get("profile"), Region: get("region")}, nil
}

// readSAMFile returns an empty name if there is no file.
func readSAMFile() (name string, file table, err error) {
	for _, candidate := range samFiles {
		data, err := os.ReadFile(candidate.name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = candidate.decode(data, &file)
		}
		return candidate.name, file, err
	}
	return "", nil, nil
}

func within(t table, name string) table {
	found, _ := t[name].(table)
	return found
}

func environments(file table) []string {
	names := slices.Sorted(maps.Keys(file))
	return slices.DeleteFunc(names, func(name string) bool { return within(file, name) == nil })
}
