// Package generate writes what depends on calhook.toml into template.yaml and
// local/. SAM can neither loop over functions nor nest their routes.
package generate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/internal/vendors/file"
)

const templateName = "template.yaml"

// A Plan is what generating would change in a checkout.
type Plan struct {
	Vendors vendors.List
	Stale   []File
	// Removed names the vendors that the template has, and calhook.toml does not.
	Removed []string

	dir string
}

// A File is a generated file's new content.
type File struct {
	Path    string
	content []byte
}

// Read works out the plan for the checkout in dir.
func Read(dir string) (Plan, error) {
	// With no file, generating would take out every vendor but the default two.
	_, err := os.Stat(filepath.Join(dir, file.Name))
	if err != nil {
		return Plan{}, fmt.Errorf("%w; run this in a checkout of calhook", err)
	}
	list, err := file.Load(dir)
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Vendors: list, dir: dir}
	old, err := p.read(templateName)
	if err != nil {
		return p, fmt.Errorf("%w; run this in a checkout of calhook", err)
	}
	updated, err := Template(old, list)
	if err != nil {
		return p, fmt.Errorf("%s: %w", templateName, err)
	}
	p.compare(templateName, old, updated)
	p.Removed = removedVendors(old, list)

	for _, local := range localFiles {
		old, err := p.read(local.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
		updated, err := local.update(old, list)
		if err != nil {
			return p, fmt.Errorf("%s: %w", local.path, err)
		}
		p.compare(local.path, old, updated)
	}
	return p, nil
}

func (p *Plan) read(path string) ([]byte, error) {
	return os.ReadFile(filepath.Join(p.dir, path)) //nolint:gosec // the user's own checkout
}

func (p *Plan) compare(path string, old, updated []byte) {
	if !bytes.Equal(old, updated) {
		p.Stale = append(p.Stale, File{path, updated})
	}
}

// Check returns an error that says what to run, if a file is stale.
func (p Plan) Check() error {
	if p.Stale == nil {
		return nil
	}
	return fmt.Errorf("%s does not match %s: run \"calhook generate\", or \"make generate\" if calhook is another version", p.Stale[0].Path, file.Name)
}

// Write brings the stale files up to date. Each is replaced whole or not at all,
// since it may hold the user's own work.
func (p Plan) Write() error {
	for _, f := range p.Stale {
		path := filepath.Join(p.dir, f.Path)
		err := os.MkdirAll(filepath.Dir(path), 0o750)
		if err != nil {
			return err
		}
		err = os.WriteFile(path+".new", f.content, 0o644) //nolint:gosec // source, to be committed
		if err != nil {
			return err
		}
		err = os.Rename(path+".new", path)
		if err != nil {
			return err
		}
	}
	return nil
}

// LongestStackName is the most characters that leave room for every queue's
// name: the stack's, the logical id, 13 random characters, two hyphens and .fifo.
func (p Plan) LongestStackName() int {
	longest := 0
	for _, v := range p.Vendors {
		longest = max(longest, len(v.Resource("DeadLetterQueue")))
	}
	return 80 - longest - 20
}

// Program is the folder under functions/ that a generated function is built
// from, or "" for a function that the user added.
func (p Plan) Program(logicalID string) string {
	for _, v := range p.Vendors {
		if logicalID == v.Resource("Function") {
			return program(v)
		}
		if logicalID == v.Resource("ForwarderFunction") && v.Spec.Forward {
			return "forwarder"
		}
	}
	return ""
}

func program(v vendors.Vendor) string {
	_, err := vendors.Default.Find(v.Name)
	if err != nil {
		return "receiver"
	}
	return v.Name
}
