package verify_test

import (
	"errors"
	"fmt"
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
