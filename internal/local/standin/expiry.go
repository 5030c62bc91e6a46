package standin

import (
	"strings"
	"time"

	"github.com/johannesboyne/gofakes3"
)

const day = 24 * time.Hour

// Lifetimes are the bucket's lifecycle rules, by prefix. A test holds them to template.yaml.
func (s *Server) Lifetimes() map[string]time.Duration {
	return map[string]time.Duration{"bodies/": s.Retention, "messages/": 30 * day, "refused/": 7 * day}
}

// expire deletes what AWS would have. It looks at most once a minute.
func (s *Server) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if now.Sub(s.expiredAt) < time.Minute {
		return
	}
	s.expiredAt = now

	for pk, it := range s.table.items {
		if ttl, ok := numberOf(it["ttl"]); ok && ttl < now.Unix() {
			s.drop(pk)
		}
	}
	for _, q := range s.queues {
		for id, e := range q.byID {
			if now.Sub(e.Value.(*stored).enqueuedAt) > retentionSeconds*time.Second {
				q.remove(id)
			}
		}
	}
	all, err := s.store.objects.ListBucket(Bucket, nil, gofakes3.ListBucketPage{})
	if err != nil { // someone deleted the bucket
		return
	}
	for _, object := range all.Contents {
		for prefix, lifetime := range s.Lifetimes() {
			if strings.HasPrefix(object.Key, prefix) && now.Sub(object.LastModified.Time) > lifetime {
				_, _ = s.store.objects.DeleteObject(Bucket, object.Key) // it is in memory
			}
		}
	}
}
