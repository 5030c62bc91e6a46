package testkit

import (
	"os"
	"slices"

	"github.com/calhook/calhook/internal/ops/generate"
	"github.com/calhook/calhook/internal/receiver/gateway"
	"github.com/calhook/calhook/internal/vendors"
)

// Acme is a vendor described in place, with its id and type in the body.
var Acme = Must(vendors.New(vendors.Spec{
	Name: "acme", SignatureHeader: "X-Acme-Signature", SignatureFormat: "base64", SignaturePrefix: "sha256=",
	ID: "body:/event/id", Type: "body:/event/kind", VisibilitySeconds: 60, MaxReceives: 3,
}))

// Vendors is what the shared tests run for: every preset, and one described in place.
var Vendors = append(slices.Clone(vendors.Presets), Acme)

// Sign makes a delivery's request.
func Sign(v vendors.Vendor, d vendors.Delivery) gateway.Request { return Must(v.Request(d)) }

// TemplateFor is the template at path as it would be with these vendors, so that
// no test depends on what calhook.toml lists.
func TemplateFor(path string, list vendors.List) Node {
	return ParseTemplate(Must(generate.Template(Must(os.ReadFile(path)), list)))
}
