package generate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/ops/generate"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

const checkout = "../../.."

var template = string(testkit.Must(os.ReadFile(checkout + "/template.yaml")))

func TestTheCheckoutIsUpToDate(t *testing.T) {
	testkit.Check(t, testkit.Must(generate.Read(checkout)).Check())
}

func render(text string, list ...vendors.Vendor) (string, error) {
	out, err := generate.Template([]byte(text), list)
	return string(out), err
}

func TestWhatTheUserAddedStays(t *testing.T) {
	mine := strings.Replace(template, "\nOutputs:\n", "  Mine: {Type: AWS::SNS::Topic} # mine\n\nOutputs:\n", 1)
	for _, saved := range []string{mine, "\uFEFF" + strings.ReplaceAll(mine, "\n", "\r\n")} {
		before := testkit.Must(render(saved, vendors.Default...))
		other := testkit.Must(render(before, vendors.Stripe))
		if !strings.Contains(other, "# mine") || strings.Contains(other, "Calberry") || testkit.Must(render(other, vendors.Default...)) != before {
			t.Error("adding a vendor and taking it out again changed the template")
		}
		if crlf := strings.Count(other, "\r\n"); crlf != 0 && crlf != strings.Count(other, "\n") {
			t.Error("the line ends are mixed")
		}
	}
}

func TestTemplatesThatCannotBeFilledIn(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(template, "# END generated outputs", "", 1):                     `"# END generated outputs"`,
		strings.Replace(template, "\nOutputs:\n", "  StripeQueue: {}\n\nOutputs:\n", 1): `"StripeQueue" already defined`,
	} {
		if _, err := render(text, vendors.Stripe); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

var forwardingSlack = testkit.Must(vendors.New(vendors.Spec{Name: "slack", Forward: true}))

// Any name that is a prefix of a logical id is either refused, or clashes with nothing.
func TestNoAllowedNameClashes(t *testing.T) {
	root := testkit.TemplateFor(checkout+"/template.yaml", vendors.List{forwardingSlack})
	for _, section := range []string{"Resources", "Outputs"} {
		for id := range root.At(section).Fields() {
			name := ""
			for i, r := range id {
				if i > 0 && r <= 'Z' {
					tryName(t, strings.ToLower(name))
					name += "-"
				}
				name += string(r)
			}
		}
	}
}

func tryName(t *testing.T, name string) {
	v, err := vendors.New(vendors.Spec{Name: name, Preset: "stripe"})
	if err != nil {
		return
	}
	list, err := vendors.List{forwardingSlack}.Add(v)
	if err != nil {
		return
	}
	if _, err := render(template, list...); err != nil {
		t.Errorf("%s is allowed, but: %v", name, err)
	}
}

func TestTheMostVendorsFitCloudFormation(t *testing.T) {
	var list vendors.List
	for i := range vendors.MaxVendors {
		list = append(list, testkit.Must(vendors.New(vendors.Spec{Name: strings.Repeat("v", i+1), Preset: "calspark", Forward: true})))
	}
	root := testkit.TemplateFor(checkout+"/template.yaml", list)
	// SAM adds up to two resources for each function.
	resources := len(root.At("Resources").Fields()) + 2*len(root.OfType("AWS::Serverless::Function"))
	if outputs := len(root.At("Outputs").Fields()); resources > 500 || outputs > 200 {
		t.Errorf("%d resources and %d outputs", resources, outputs)
	}
}

func TestLocalSettingsOfTheUserStay(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"template.yaml": template,
		"calhook.toml":  "[vendors.stripe]\n",
		"local/invoke.json": `{"Parameters": {"AWS_ENDPOINT_URL": "http://elsewhere:1"}, "ConsumerFunction": {"A": "b"},
			"SlackFunction": {"QUEUE_URL": "http://host/0/slack.fifo", "SECRET_ID": "slack"}}`,
	} {
		testkit.Check(t, os.MkdirAll(filepath.Join(dir, "local"), 0o750))
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	plan := testkit.Must(generate.Read(dir))
	testkit.Check(t, plan.Write())
	got := testkit.ReadTemplate(filepath.Join(dir, "local/invoke.json"))
	for path, want := range map[string]any{
		"Parameters.AWS_ENDPOINT_URL": "http://elsewhere:1", "Parameters.TABLE_NAME": "calhook",
		"ConsumerFunction.A": "b", "StripeFunction.SECRET_ID": "stripe", "SlackFunction": nil,
	} {
		if got.At(path).Value != want {
			t.Errorf("%s is %s, want %v", path, got.At(path), want)
		}
	}
	if plan.Program("StripeFunction") != "receiver" || plan.Program("ConsumerFunction") != "" || plan.LongestStackName() != 39 {
		t.Errorf("the plan is wrong: %d", plan.LongestStackName())
	}
}
