package secrets

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

const (
	pollEvery = 250 * time.Millisecond
	polls     = 40
)

// A Result says what storing a key amounted to.
type Result string

// The results.
const (
	Unchanged Result = "unchanged"
	First     Result = "set"
	Rotated   Result = "rotated"
	Corrected Result = "corrected" // it replaced a mistake, or an unusable value
)

// A Change is what Set did.
type Change struct {
	Result Result
	// PreviousUntil is when the key before this one stops verifying; zero if none does.
	PreviousUntil time.Time
	Revoked       bool
}

// Set makes key the current secret. With revoke, it leaves no previous one.
//
// Secrets Manager's reads can lag its writes. So Set waits until reads show each
// of its own, and moves a stage only by version id, which fails if that is stale.
func (s Store) Set(ctx context.Context, key string, revoke bool) (Change, error) {
	before, err := s.ReadPair(ctx)
	if err != nil {
		return Change{}, err
	}
	// Putting the same value again pushes the previous one out. That is wanted
	// only to revoke one that a lagging read may not show yet.
	mayHide := time.Since(before.Current.Created) < unsettled
	after := before
	if key != before.Current.Key || (revoke && mayHide) {
		after, err = s.put(ctx, key, before)
		if err != nil {
			return Change{}, err
		}
	}

	change := Change{Result: resultOf(before, after)}
	previous := after.Previous
	switch {
	case revoke:
		previous = Version{}
		change.Revoked = before.Previous.ID != "" || (change.Result != Unchanged && change.Result != First)
	case change.Result == Corrected:
		previous = s.beforeTheMistake(before, after.Previous)
	}
	err = s.movePrevious(ctx, after.Previous, previous)
	if err != nil && revoke {
		return change, fmt.Errorf("the secret is stored, but the previous one is not revoked: %w", err)
	}
	if err != nil {
		return change, fmt.Errorf("the secret is stored and the mistake has ended, but the one before it is not restored: %w", err)
	}
	until := s.PreviousUntil(Pair{after.Current, previous})
	if time.Now().Before(until) {
		change.PreviousUntil = until
	}
	return change, nil
}

func resultOf(before, after Pair) Result {
	switch {
	case after.Current.Key == before.Current.Key:
		return Unchanged
	case after.Previous.ID == "":
		return First
	case after.Previous.Key == "" || after.corrects():
		return Corrected
	}
	return Rotated
}

// beforeTheMistake is the version that the mistake replaced, if that still verified.
func (s Store) beforeTheMistake(before Pair, mistake Version) Version {
	pair := Pair{mistake, before.Previous}
	if before.Current.ID != mistake.ID { // the first read lagged
		pair.Previous = before.Current
	}
	if time.Now().Before(s.PreviousUntil(pair)) {
		return pair.Previous
	}
	return Version{}
}

// put returns the stages as the put left them.
func (s Store) put(ctx context.Context, key string, before Pair) (Pair, error) {
	out, err := s.Client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &s.ID, SecretString: &key})
	if err != nil {
		return Pair{}, err
	}
	expected := Pair{Version{ID: aws.ToString(out.VersionId), Created: time.Now(), Key: key}, before.Current}
	seen, ok := s.await(ctx, func(p Pair) bool {
		// The version that the put replaced is the one first read, or a later one.
		moved := p.Previous.ID == before.Current.ID || p.Previous.Created.After(before.Current.Created)
		return p.Current.ID == expected.Current.ID && moved
	})
	if !ok {
		return expected, nil
	}
	return seen, nil
}

// movePrevious takes the previous stage from one version, and gives it to
// another, or to none.
func (s Store) movePrevious(ctx context.Context, from, to Version) error {
	if from.ID == to.ID {
		return nil
	}
	in := &secretsmanager.UpdateSecretVersionStageInput{SecretId: &s.ID, VersionStage: aws.String(Previous), RemoveFromVersionId: &from.ID}
	if to.ID != "" {
		in.MoveToVersionId = &to.ID
	}
	_, err := s.Client.UpdateSecretVersionStage(ctx, in)
	if err != nil {
		return err
	}
	s.await(ctx, func(p Pair) bool { return p.Previous.ID == to.ID })
	return nil
}

// await reads until done is true of what it sees, or ten seconds have passed.
func (s Store) await(ctx context.Context, done func(Pair) bool) (Pair, bool) {
	for range polls {
		pair, err := s.ReadPair(ctx)
		if err != nil {
			break
		}
		if done(pair) {
			return pair, true
		}
		time.Sleep(pollEvery)
	}
	return Pair{}, false
}
