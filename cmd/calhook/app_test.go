package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/calhook/calhook/internal/secrets"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/pkg/verify"
)

// fakeApp is $APP. It adds a line to the script's file "posts" for each request,
// and answers with the status that its path ends in.
func fakeApp(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := testkit.Must(io.ReadAll(r.Body))
		err := verify.Standard.VerifyRequest(r.Header, body, time.Now(), time.Minute, secrets.Base64Example)
		posts := testkit.Must(os.OpenFile(filepath.Join(dir, "posts"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		defer posts.Close()
		testkit.Must(fmt.Fprintf(posts, "%s %s %s local-secret=%t signatures=%d key=%s bytes=%d\n", r.URL.Path, r.Header.Get("Calhook-Vendor"),
			r.Header.Get("Calhook-Event-Id"), err == nil, len(strings.Fields(r.Header.Get("Webhook-Signature"))), r.Header.Get("X-Key"), len(body)))
		w.WriteHeader(testkit.Must(strconv.Atoi(filepath.Base(r.URL.Path))))
	}
}
