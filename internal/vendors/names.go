package vendors

import (
	"regexp"
	"slices"
	"strings"

	"github.com/calhook/calhook/pkg/dedupe"
)

// MaxVendors keeps a stack inside CloudFormation's 200 outputs and 500 resources.
const MaxVendors = 20

var validName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)

// reserved are the stack's own functions, and the ledger's other prefixes.
var reserved = append([]string{"sweeper", "forwarder"}, dedupe.OwnPrefixes...)

// stems are how a vendor's logical ids and local queues go on, before an ending
// that another vendor's could have. CalberryDeadLetterQueue is both Calberry's
// dead-letter queue, and the queue of a vendor named calberry-dead-letter.
var stems = []string{"", "dead", "deadletter", "deadletterqueue", "queue", "forwarder"}

func checkName(name string) error {
	if !validName.MatchString(name) {
		return wrong("", "%q is not a vendor's name: want 1 to 24 lower-case letters, digits and hyphens, starting with a letter", name)
	}
	if slices.Contains(reserved, flatten(name)) {
		return wrong("", "calhook uses the name %q itself; choose another", name)
	}
	// Commands know these two by their logical ids alone, as a stack of the first release needs.
	if name != flatten(name) && slices.Contains(Default.Names(), flatten(name)) {
		return wrong("", "%s would have the resources of %s; write it that way, or choose another name", name, flatten(name))
	}
	return nil
}

// Add returns the list with one more vendor, unless its resources would clash
// with another's. The error is a [*SpecError].
func (l List) Add(v Vendor) (List, error) {
	if len(l) == MaxVendors {
		return l, wrong("", "a stack holds at most %d vendors; put the rest in another", MaxVendors)
	}
	for _, other := range l {
		a, b := flatten(v.Name), flatten(other.Name)
		if slices.ContainsFunc(stems, func(stem string) bool { return a == b+stem || b == a+stem }) {
			return l, wrong("", "%s and %s would share a resource's name; rename one", v.Name, other.Name)
		}
	}
	return append(slices.Clip(l), v), nil
}

// flatten ignores letter case in a logical id, as SAM's build folders may.
func flatten(name string) string { return strings.ReplaceAll(name, "-", "") }
