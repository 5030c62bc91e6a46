package standin

import (
	"cmp"
	"crypto/rand"
	"time"
)

const (
	stageCurrent  = "AWSCURRENT"
	stagePrevious = "AWSPREVIOUS"
)

type secret struct {
	versions map[string]version // by id
	stages   map[string]version
}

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
	s := &secret{versions: map[string]version{}, stages: map[string]version{}}
	if value != "" {
		// It was always there, so replacing it is a rotation and not a correction.
		s.put(version{rand.Text(), value, time.Unix(0, 0)})
	}
	return s
}

func (s *secret) put(v version) {
	if _, repeat := s.versions[v.id]; repeat { // the SDK repeated its call
		return
	}
	s.versions[v.id] = v
	if current, ok := s.stages[stageCurrent]; ok {
		s.stages[stagePrevious] = current
	}
	s.stages[stageCurrent] = v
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
	made := newSecret("")
	if c.in.SecretString != "" {
		made.put(version{rand.Text(), c.in.SecretString, time.Now()})
	}
	s.secrets[c.in.Name] = made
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
	found.put(version{id, c.in.SecretString, time.Now()})
	return object{"Name": c.in.SecretID, "VersionId": id, "VersionStages": []string{stageCurrent}}, nil
}

func (s *Server) updateSecretVersionStage(c call[secretInput]) (any, error) {
	found, err := s.secret(c.in.SecretID)
	if err != nil {
		return nil, err
	}
	if c.in.VersionStage != stagePrevious || found.stages[stagePrevious].id != c.in.RemoveFromVersionID {
		return nil, fail("InvalidParameterException", "the stand-in only moves %s, from the version that has it", stagePrevious)
	}
	to, known := found.versions[c.in.MoveToVersionID]
	switch {
	case known:
		found.stages[stagePrevious] = to
	case c.in.MoveToVersionID == "":
		delete(found.stages, stagePrevious)
	default:
		return nil, fail("ResourceNotFoundException", "the secret has no such version")
	}
	return object{"Name": c.in.SecretID}, nil
}
