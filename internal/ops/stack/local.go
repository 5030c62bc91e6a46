package stack

import (
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// The stack that calhook dev serves.
const (
	LocalName   = "calhook"
	LocalRegion = "us-east-1"
)

// localEndpoint reads a stand-in's address as people type it: a port, HOST:PORT or a URL.
func localEndpoint(typed string) string {
	address := strings.Trim(strings.TrimPrefix(strings.TrimSpace(typed), "http://"), "/:")
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	return "http://" + address
}

// LocalSDK is a configuration that reaches endpoint and nothing else. It reads
// no environment or profile, and uses no proxy.
func LocalSDK(endpoint string) aws.Config {
	return aws.Config{
		Region:       LocalRegion,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider("local", "local", ""),
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.Proxy = nil
			keepConnections(t)
		}),
	}
}
