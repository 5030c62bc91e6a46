// Package secrets loads a vendor's signing secret, caches it, and follows its
// rotation.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
)

// Secrets Manager's stages. A put moves Current to Previous.
const (
	Current  = "AWSCURRENT"
	Previous = "AWSPREVIOUS"
)

// errUnset means that the secret has no value at that stage.
var errUnset = errors.New("the secret is not set")

// A Version is what Secrets Manager holds at one stage.
type Version struct {
	ID      string
	Created time.Time
	Key     string
	// Unusable says why there is no key.
	Unusable error
}

// Read fetches one stage. An error means that Secrets Manager did not say what
// it holds; an absent or bad value is an answer.
func Read(ctx context.Context, client *secretsmanager.Client, id, stage string) (Version, error) {
	out, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id, VersionStage: &stage})
	if _, absent := errors.AsType[*types.ResourceNotFoundException](err); absent {
		return Version{Unusable: errUnset}, nil
	}
	if err != nil {
		return Version{}, err
	}
	v := Version{ID: aws.ToString(out.VersionId), Created: aws.ToTime(out.CreatedDate)}
	if out.SecretString == nil {
		v.Unusable = errors.New("the secret is unusable: it is stored as binary, not as a string")
	} else if v.Key, err = Parse(*out.SecretString); err != nil {
		v.Unusable = fmt.Errorf("the secret is unusable: %w", err)
	}
	return v, nil
}
