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

const (
	// CorrectionTime is how soon a value must be replaced to count as a mistake.
	CorrectionTime = 10 * time.Minute
	// unsettled is how long after a put a read may still give what was there before.
	unsettled = time.Minute
)

var errUnset = errors.New("the secret is not set")

// A Store is one vendor's secret in Secrets Manager.
type Store struct {
	Client *secretsmanager.Client
	ID     string
	Rule
}

// A Version is what Secrets Manager holds at one stage.
type Version struct {
	ID      string
	Created time.Time
	Key     string
	// Unusable says why there is no key.
	Unusable error
}

// A Pair is both stages of a secret.
type Pair struct{ Current, Previous Version }

// Read fetches one stage. An error means that Secrets Manager did not say what
// it holds; an absent or bad value is an answer.
func (s Store) Read(ctx context.Context, stage string) (Version, error) {
	out, err := s.Client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.ID, VersionStage: &stage})
	if _, absent := errors.AsType[*types.ResourceNotFoundException](err); absent {
		return Version{Unusable: errUnset}, nil
	}
	if err != nil {
		return Version{}, err
	}
	v := Version{ID: aws.ToString(out.VersionId), Created: aws.ToTime(out.CreatedDate)}
	if out.SecretString == nil {
		v.Unusable = errors.New("the secret is unusable: it is stored as binary, not as a string")
		return v, nil
	}
	// Only a stand-in has an endpoint of its own.
	deployed := s.Client.Options().BaseEndpoint == nil
	v.Key, err = s.Parse(*out.SecretString, deployed)
	if err != nil {
		v.Unusable = fmt.Errorf("the secret is unusable: %w", err)
	}
	return v, nil
}

// ReadPair fetches both stages.
func (s Store) ReadPair(ctx context.Context) (Pair, error) {
	current, err := s.Read(ctx, Current)
	if err != nil {
		return Pair{}, err
	}
	previous, err := s.Read(ctx, Previous)
	return Pair{current, previous}, err
}

// PreviousUntil is when the previous key stops verifying. It is zero if there
// is none, or if it was a mistake that the current one corrected.
func (r Rule) PreviousUntil(p Pair) time.Time {
	if p.Previous.Key == "" || p.corrects() {
		return time.Time{}
	}
	return r.periodEnd(p.Current)
}

func (r Rule) periodEnd(current Version) time.Time { return current.Created.Add(r.PreviousFor) }

func (p Pair) corrects() bool {
	return p.Current.Key != "" && p.Current.Created.Sub(p.Previous.Created) < CorrectionTime
}
