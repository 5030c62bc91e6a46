package standin

import "regexp"

const maxBatch = 10

var entryID = regexp.MustCompile(`^[\w-]{1,80}$`)

type batchEntry interface{ entryID() string }

func (m outgoing) entryID() string    { return m.ID }
func (in queueInput) entryID() string { return in.ID }

type batchInput[T batchEntry] struct {
	QueueURL string `json:"QueueUrl"`
	Entries  []T
}

// check finds what makes SQS refuse a batch as a whole.
func (in batchInput[T]) check() error {
	if len(in.Entries) == 0 {
		return fail("EmptyBatchRequest", "a batch needs an entry")
	}
	if len(in.Entries) > maxBatch {
		return fail("TooManyEntriesInBatchRequest", "a batch has at most %d entries", maxBatch)
	}
	seen := map[string]bool{}
	for _, e := range in.Entries {
		id := e.entryID()
		if !entryID.MatchString(id) {
			return fail("InvalidBatchEntryId", "an entry's id is 1 to 80 letters, digits, hyphens and underscores")
		}
		if seen[id] {
			return fail("BatchEntryIdsNotDistinct", "two entries have the id %s", id)
		}
		seen[id] = true
	}
	return nil
}

// runBatch applies f to each entry, and reports each outcome under its id.
func runBatch[T batchEntry](s *Server, in batchInput[T], f func(*queue, T) (object, error)) (any, error) {
	q, err := s.queue(in.QueueURL)
	if err != nil {
		return nil, err
	}
	if err := in.check(); err != nil {
		return nil, err
	}
	var successful, failed []object
	for _, e := range in.Entries {
		out, err := f(q, e)
		if err != nil {
			failed = append(failed, object{"Id": e.entryID(), "SenderFault": true, "Code": asAPIError(err).queryCode(), "Message": err.Error()})
			continue
		}
		out["Id"] = e.entryID()
		successful = append(successful, out)
	}
	return object{"Successful": successful, "Failed": failed}, nil
}
