package standin

import (
	"net/http"
	"strings"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// A store is S3, with the stack's one bucket.
type store struct {
	objects *s3mem.Backend
	http.Handler
}

func newStore() store {
	objects := s3mem.New()
	_ = objects.CreateBucket(Bucket) // there is none yet
	return store{objects, gofakes3.New(objects, gofakes3.WithHostBucketBase("localhost")).Server()}
}

// s3Operation names a call to S3, or gives "" for any other request.
func s3Operation(r *http.Request) string {
	key, inPath := strings.CutPrefix(r.URL.Path+"/", "/"+Bucket+"/")
	if !inPath && !strings.HasPrefix(r.Host, Bucket+".localhost") {
		return ""
	}
	switch {
	case r.Method == http.MethodPut:
		return "PutObject"
	case r.Method == http.MethodGet && strings.Trim(key, "/") == "":
		return "ListObjects"
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return "GetObject"
	}
	return "DeleteObject"
}

func (s *Server) serveS3(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.usage.Calls[s3Operation(r)]++
	s.mu.Unlock()
	s.store.ServeHTTP(w, r)
}
