package localaws

import (
	"cmp"
	"crypto/rand"
	"time"
)

const (
	stageCurrent  = "AWSCURRENT"
	stagePrevious = "AWSPREVIOUS"
)

// A secret keeps only the versions that have a stage.
type secret struct{ stages map[string]version }

type version struct {
	id, value string
	created   time.Time
}

type secretInput struct {
	SecretID            string `json:"SecretId"`
	RemoveFromVersionID string `json:"RemoveFromVersionId"`
	MoveToVersionID     string `json:"MoveToVersionId"`

	Name, SecretString, VersionStage, ClientRequestToken string
}

// newSecret makes an empty secret if value is empty.
func newSecret(value string) *secret {
	s := &secret{stages: map[string]version{}}
	if value != "" {
		s.put(rand.Text(), value)
	}
	return s
}

func (s *secret) put(id, value string) {
	current, ok := s.stages[stageCurrent]
	if ok && current.id == id { // the SDK repeated its call
		return
	}
	if ok {
		s.stages[stagePrevious] = current
	}
	s.stages[stageCurrent] = version{id, value, time.Now()}
}

func (s *Server) secret(id string) (*secret, error) {
	if found, ok := s.secrets[id]; ok {
		return found, nil
	}
	return nil, fail("ResourceNotFoundException", "there is no such secret")
}

func (s *Server) createSecret(c call[secretInput]) (any, error) {
	if _, exists := s.secrets[c.in.Name]; exists {
		return nil, fail("ResourceExistsException", "the secret exists")
	}
	s.secrets[c.in.Name] = newSecret(c.in.SecretString)
	return object{"Name": c.in.Name}, nil
}

func (s *Server) getSecretValue(c call[secretInput]) (any, error) {
	found, err := s.secret(c.in.SecretID)
	if err != nil {
		return nil, err
	}
	stage := cmp.Or(c.in.VersionStage, stageCurrent)
	v, ok := found.stages[stage]
	if !ok {
		return nil, fail("ResourceNotFoundException", "the secret has no value at %s", stage)
	}
	return object{
		"Name": c.in.SecretID, "VersionId": v.id, "VersionStages": []string{stage},
		"SecretString": v.value, "CreatedDate": float64(v.created.UnixMilli()) / 1000,
	}, nil
}

func (s *Server) putSecretValue(c call[secretInput]) (any, error) {
	found, err := s.secret(c.in.SecretID)
	if err != nil {
		return nil, err
	}
	if c.in.SecretString == "" {
		return nil, fail("InvalidParameterException", "the stand-in needs a SecretString")
	}
	id := cmp.Or(c.in.ClientRequestToken, rand.Text())
	found.put(id, c.in.SecretString)
	return object{"Name": c.in.SecretID, "VersionId": id, "VersionStages": []string{stageCurrent}}, nil
}

func (s *Server) updateSecretVersionStage(c call[secretInput]) (any, error) {
	found, err := s.secret(c.in.SecretID)
	if err != nil {
		return nil, err
	}
	if c.in.VersionStage != stagePrevious || c.in.MoveToVersionID != "" || found.stages[stagePrevious].id != c.in.RemoveFromVersionID {
		return nil, fail("InvalidParameterException", "the stand-in only removes %s, from the version that has it", stagePrevious)
	}
	delete(found.stages, stagePrevious)
	return object{"Name": c.in.SecretID}, nil
}
