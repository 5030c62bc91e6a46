//go:build sam

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// transformed is the template as CloudFormation will see it.
func transformed(t *testing.T, c checkout) testkit.Node {
	// Without --lint, this runs SAM's own transform, and logs the result.
	empty := filepath.Join(t.TempDir(), "samconfig.toml")
	testkit.Check(t, os.WriteFile(empty, []byte("version = 0.1\n"), 0o600))
	log, err := c.command("sam", "validate", "--debug", "--template-file", "template.yaml", "--config-file", empty).CombinedOutput()
	found := regexp.MustCompile(`(?s)Translated template is:\n(.*?)\n\n\S`).FindSubmatch(log)
	if err != nil || found == nil {
		t.Fatalf("%v: %s", err, log)
	}
	path := filepath.Join(t.TempDir(), "transformed.yaml")
	testkit.Check(t, os.WriteFile(path, found[1], 0o600))
	return testkit.ReadTemplate(path)
}

// needs runs a function with the template's description of its vendor, and lists
// the calls and key prefixes that it used.
func needs(t *testing.T, v vendors.Vendor, function testkit.Node) (grants, keys []string) {
	standIn := standin.New(v)
	server := serve(t, standIn)
	cmd := command(v, server.URL)
	spec := function.At("Properties.Environment.Variables.VENDOR")
	if spec.Value != nil {
		cmd.Path = filepath.Join(binaries, "receiver")
		cmd.Env = append(cmd.Env, "VENDOR="+spec.String())
	}
	expect(t, start(t, cmd), sample(v, "ev"), accepted)

	ledger := "dynamodb:%s map[Fn::GetAtt:[Ledger Arn]]"
	for operation := range standIn.Usage().Calls {
		switch {
		case strings.Contains(operation, "Secret"):
			grants = append(grants, fmt.Sprintf("secretsmanager:%s map[Ref:%sSigningSecret]", operation, v.Resource("")))
		case strings.Contains(operation, "Message"):
			grants = append(grants, fmt.Sprintf("sqs:%s map[Fn::GetAtt:[%sQueue Arn]]", operation, v.Resource("")))
		default:
			grants = append(grants, fmt.Sprintf(ledger, operation))
		}
	}
	// Lambda writes the log in the function's name.
	for _, action := range []string{"CreateLogStream", "PutLogEvents"} {
		grants = append(grants, "logs:"+action+" map[Fn::GetAtt:[FunctionLogs Arn]]")
	}

	client := testkit.Open(stack.LocalSDK(server.URL)).Ledger.Client
	for _, it := range testkit.Must(client.Scan(t.Context(), &dynamodb.ScanInput{TableName: new(standin.Table)})).Items {
		pk := it["pk"].(*types.AttributeValueMemberS).Value
		keys = append(keys, pk[:strings.LastIndex(pk, "#")]+"#*")
	}
	slices.Sort(grants)
	return grants, keys
}

func TestSAMTransformGrantsExactlyWhatIsCalled(t *testing.T) {
	for _, vendorsFile := range []string{"default-vendors.toml", "other-vendors.toml"} {
		t.Run(vendorsFile, func(t *testing.T) { checkGrants(t, newCheckout(t, vendorsFile)) })
	}
}

func checkGrants(t *testing.T, c checkout) {
	root := transformed(t, c)
	checkProperties(t, root)
	if roles := root.OfType("AWS::IAM::Role"); len(roles) != len(c.vendors) {
		t.Errorf("the roles are %v", slices.Collect(maps.Keys(roles)))
	}
	for _, v := range c.vendors {
		function, role := root.At("Resources."+v.Resource("Function")), root.At("Resources."+v.Resource("Role")+".Properties")
		wiring := fmt.Sprint(function.At("Type"), function.At("Properties.Role"),
			function.At("Properties.Environment.Variables.QUEUE_URL"), function.At("Properties.Environment.Variables.SECRET_ID"))
		if want := fmt.Sprintf("AWS::Lambda::Function map[Fn::GetAtt:[%[1]sRole Arn]] map[Ref:%[1]sQueue] map[Ref:%[1]sSigningSecret]", v.Resource("")); wiring != want {
			t.Errorf("%s is wired as %s", v.Name, wiring)
		}
		if role.At("ManagedPolicyArns").Value != nil {
			t.Errorf("%s has a managed policy", v.Name)
		}

		wantGrants, wantKeys := needs(t, v, function)
		var grants []string
		for _, policy := range role.At("Policies").Items() {
			for _, s := range policy.At("PolicyDocument.Statement").Items() {
				if len(s.At("Action").Items()) == 0 || s.At("Effect").Value != "Allow" {
					t.Errorf("this test cannot read %s", s)
				}
				for _, action := range s.At("Action").Items() {
					grants = append(grants, fmt.Sprint(action, s.At("Resource")))
					keys := s.At("Condition.ForAllValues:StringLike.dynamodb:LeadingKeys").String()
					if strings.HasPrefix(action.String(), "dynamodb:") && keys != fmt.Sprint(wantKeys) {
						t.Errorf("%s may %s the keys %s, and uses %s", v.Name, action, keys, wantKeys)
					}
				}
			}
		}
		slices.Sort(grants)
		if diff := cmp.Diff(wantGrants, grants); diff != "" {
			t.Errorf("%s, -called +granted:\n%s", v.Name, diff)
		}
	}
}
