package verify_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/calhook/calhook/pkg/verify"
)

func ExampleScheme_Verify() {
	body := []byte(`{"job":42}`)
	sent := time.Unix(1791892800, 0)
	header := verify.Sign(body, sent, "whsec_old")

	// During a rotation, pass both secrets.
	fmt.Println(verify.CalSpark.Verify(body, header, sent, verify.DefaultTolerance, "whsec_new", "whsec_old"))

	err := verify.CalSpark.Verify(body, header, sent.Add(time.Hour), verify.DefaultTolerance, "whsec_old")
	fmt.Println(errors.Is(err, verify.ErrStale))
	// Output:
	// <nil>
	// true
}

func ExampleSign() {
	fmt.Println(verify.Sign([]byte(`{"job":42}`), time.Unix(1791892800, 0), "whsec_example"))
	// Output: t=1791892800,v1=d26e17448c7f78acbb959dd8fb739813e0b8050fc52fa6666c99b66b27775794
}

func ExampleScheme_VerifyRequest() {
	header := http.Header{}
	header.Set("X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")

	err := verify.GitHub.VerifyRequest(header, []byte("Hello, World!"), time.Now(), verify.DefaultTolerance, "It's a Secret to Everybody")
	fmt.Println(err)
	// Output: <nil>
}

func ExampleMiddleware() {
	guard := verify.Middleware{Scheme: verify.Stripe, Secrets: []string{"whsec_new", "whsec_old"}, MaxBody: 1 << 20}
	handler := guard.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Println("verified", string(body))
	}))

	body := []byte(`{"id":"evt_1"}`)
	for _, secret := range []string{"whsec_old", "whsec_guessed"} {
		request := httptest.NewRequest("POST", "/stripe", bytes.NewReader(body))
		request.Header.Set("Stripe-Signature", verify.Sign(body, time.Now(), secret))
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		fmt.Println(response.Code)
	}
	// Output:
	// verified {"id":"evt_1"}
	// 200
	// 400
}

// A vendor with no Scheme is a few fields.
func ExampleFormat() {
	acme := verify.Format{Header: "X-Acme-Signature", Prefix: "sha256=", Base64: true}

	header, body := http.Header{}, []byte(`{"job":42}`)
	fmt.Println(acme.Sign(header, body, time.Now(), "a shared secret"))
	fmt.Println(acme.VerifyRequest(header, body, time.Now(), verify.DefaultTolerance, "another secret"))
	// Output:
	// <nil>
	// signature does not match
}
