package standin

import (
	"encoding/xml"
	"fmt"
	"net/http"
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
	outputs := []output{{"TableName", Table}, {"BucketName", Bucket}}
	for _, v := range s.vendors {
		q := s.queues[v.Name+".fifo"]
		outputs = append(outputs,
			output{v.Resource("Url"), s.APIURL + v.Path()},
			output{v.Resource("Vendor"), v.Spec.String()},
			output{v.Resource("Secret"), v.Name},
			output{v.Resource("QueueUrl"), queueURL(endpoint, q.name)},
			output{v.Resource("QueueArn"), q.arn()},
			output{v.Resource("DeadLetterQueueUrl"), queueURL(endpoint, q.dead.name)},
			output{v.Resource("DeadLetterQueueArn"), q.dead.arn()},
		)
		if v.Spec.Forward {
			outputs = append(outputs, output{v.Resource("Destination"), DestinationID(v.Name)})
		}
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
