// Package stack finds a calhook stack's resources through its outputs.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/bucket"
	"github.com/calhook/calhook/internal/vendors"
	"github.com/calhook/calhook/pkg/dedupe"
)

// The SDK would wait on a silent service for ever.
const callTimeout = 30 * time.Second

// A SettingsError means that the options and files do not say which stack to ask for.
type SettingsError struct{ error }

// Options say which stack is meant. Empty fields come from SAM's file, and
// then from the SDK's usual places.
type Options struct {
	Name, Profile, Region string
	ConfigEnv             string
	Local                 string // the stand-in's address; if set, the rest is ignored
}

// A Stack is a deployed or local calhook, with clients for it.
type Stack struct {
	Name       string
	Profile    string // empty unless a flag or SAM's file chose one
	Local      bool
	AlarmTopic string
	Deployed   time.Time // the latest deploy
	Vendors    vendors.List

	SDK     aws.Config
	Ledger  dedupe.Ledger
	Bucket  bucket.Bucket // it has no name in a stack of the first release
	SQS     *sqs.Client
	Secrets *secretsmanager.Client

	outputs, parameters map[string]string
	source              Source
	skew                time.Duration
}

// String says which stack this is, for a command to print when it changes something.
func (s *Stack) String() string {
	place := fmt.Sprintf("stack %q in %s", s.Name, s.SDK.Region)
	if s.Local {
		place = "calhook dev at " + strings.TrimPrefix(aws.ToString(s.SDK.BaseEndpoint), "http://")
	}
	if s.source.Table != "" {
		return fmt.Sprintf("the table %q, and %s", s.source.Table, place)
	}
	return place
}

// Now is the time by AWS's clock, which is what the records have.
func (s *Stack) Now() time.Time { return time.Now().Add(s.skew) }

// Find reads the stack's outputs. With a table to read from, there need be no stack.
func Find(ctx context.Context, o Options, from Source) (*Stack, error) {
	s := &Stack{Local: o.Local != "", outputs: map[string]string{}, parameters: map[string]string{}}
	if s.Local {
		s.Name, s.SDK = LocalName, LocalSDK(localEndpoint(o.Local))
	} else if err := s.configure(ctx, o); err != nil {
		return nil, SettingsError{err}
	}

	s.SQS, s.Secrets = sqs.NewFromConfig(s.SDK), secretsmanager.NewFromConfig(s.SDK)
	err := errNoName
	if s.Name != "" {
		err = s.describe(ctx)
	}
	switch {
	case from.Table != "" && (s.Name == "" || isMissing(err)):
	case s.Name == "":
		return nil, SettingsError{err}
	case err != nil:
		return nil, err
	}
	s.AlarmTopic = s.outputs["AlarmTopicArn"]
	s.Ledger = dedupe.Ledger{Client: dynamodb.NewFromConfig(s.SDK), Table: s.outputs["TableName"]}
	s.Bucket = bucket.Open(s.SDK, s.outputs["BucketName"])
	s.useSource(from)
	return s, nil
}

var errNoName = errors.New("no stack is named")

func (s *Stack) describe(ctx context.Context) error {
	out, err := cloudformation.NewFromConfig(s.SDK).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.Name},
		func(o *cloudformation.Options) {
			if s.Local { // it is running or it is not
				o.RetryMaxAttempts = 1
			}
		})
	if err != nil {
		return fmt.Errorf("cannot find %s: %w", s, err)
	}
	// The header has whole seconds, so only a larger difference means anything.
	awsTime, known := awsmiddleware.GetServerTime(out.ResultMetadata)
	if known && time.Until(awsTime).Abs() > 2*time.Second {
		s.skew = time.Until(awsTime)
	}
	for _, found := range out.Stacks {
		s.Deployed = aws.ToTime(cmp.Or(found.LastUpdatedTime, found.CreationTime))
		for _, output := range found.Outputs {
			s.outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
		}
		for _, parameter := range found.Parameters {
			s.parameters[aws.ToString(parameter.ParameterKey)] = aws.ToString(parameter.ParameterValue)
		}
	}
	s.Vendors, err = s.readVendors()
	return err
}

// keepConnections saves a handshake for each of the many calls that commands make at once.
func keepConnections(t *http.Transport) { t.MaxIdleConnsPerHost = t.MaxIdleConns }

// configure settles a deployed stack's name, profile and region.
func (s *Stack) configure(ctx context.Context, o Options) error {
	saved, err := readSAMConfig(o.ConfigEnv)
	if err != nil {
		return err
	}
	s.Name = cmp.Or(o.Name, saved.Name)
	// The file's region and profile are not for a stack other than the one it names.
	if saved.Name != "" && saved.Name != s.Name {
		saved = Options{}
	}
	s.Profile = cmp.Or(o.Profile, saved.Profile)
	s.SDK, err = config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(s.Profile),
		config.WithRegion(cmp.Or(o.Region, saved.Region)),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout).WithTransportOptions(keepConnections)))
	if err != nil {
		return err
	}
	// SAM ignores AWS_REGION, so advising it could split the two between regions.
	if s.SDK.Region == "" {
		return errors.New("no AWS region is set: set region in samconfig.toml, which SAM and calhook both read, or pass --region")
	}
	return nil
}
