package standin

import (
	"encoding/xml"
	"fmt"
	"net/http"

	"github.com/calhook/calhook/internal/vendors"
)

// describeStacks gives the template's outputs, so that the command line finds
// local resources the way it finds deployed ones.
func (s *Server) describeStacks(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/xml")
	if r.PostFormValue("StackName") != Stack {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(w, "<ErrorResponse><Error><Code>ValidationError</Code><Message>Stack does not exist</Message></Error></ErrorResponse>")
		return
	}
	type output struct{ OutputKey, OutputValue string }
	endpoint := "http://" + r.Host
	outputs := []output{{"TableName", Table}}
	for _, v := range vendors.All {
		q := s.queues[v.Name+".fifo"]
		outputs = append(outputs,
			output{v.Title + "Url", s.APIURL + v.Path()},
			output{v.Title + "Secret", v.Name},
			output{v.Title + "QueueUrl", queueURL(endpoint, q.name)},
			output{v.Title + "QueueArn", q.arn()},
			output{v.Title + "DeadLetterQueueUrl", queueURL(endpoint, q.dead.name)},
			output{v.Title + "DeadLetterQueueArn", q.dead.arn()},
		)
	}
	type parameter struct{ ParameterKey, ParameterValue string }
	var parameters []parameter
	for key, value := range s.Parameters {
		parameters = append(parameters, parameter{key, value})
	}
	type description struct {
		StackName  string
		Outputs    []output    `xml:"Outputs>member"`
		Parameters []parameter `xml:"Parameters>member"`
	}
	_ = xml.NewEncoder(w).Encode(struct {
		XMLName xml.Name    `xml:"DescribeStacksResponse"`
		Stack   description `xml:"DescribeStacksResult>Stacks>member"`
	}{Stack: description{Stack, outputs, parameters}})
}
