package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/outbox-relay/outbox-relay/admin/web"
)

// maxFaults keeps the answer to a body with thousands of mistakes short.
const maxFaults = 100

// problemOf makes an operation's error a problem. A field is the body's unless it is among the parameters.
func problemOf(err error, parameters []*huma.Param) error {
	if _, ready := errors.AsType[huma.StatusError](err); ready {
		return err
	}
	status, faults := web.Explain(err)
	switch status {
	case http.StatusUnprocessableEntity:
		var details []error
		for _, f := range faults {
			details = append(details, &huma.ErrorDetail{Location: locate(f.Field, parameters), Message: f.Message})
		}
		return huma.NewError(status, "", details...)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return huma.ErrorWithHeaders(huma.NewError(status, faults[0].Message), http.Header{"Retry-After": {"5"}})
	}
	return huma.NewError(status, faults[0].Message)
}

// locate says where in a request a field is.
func locate(field string, parameters []*huma.Param) string {
	for _, p := range parameters {
		if p.Name == field {
			return p.In + "." + field
		}
	}
	return strings.TrimSuffix("body."+field, ".")
}

// tidyProblem sees every response. It gives a problem a detail that can stand alone, and takes out
// what might be secret: huma quotes wrong values, and whole bodies.
func tidyProblem(ctx huma.Context, _ string, body any) (any, error) {
	p, ok := body.(*huma.ErrorModel)
	if !ok || p.Status == http.StatusUnauthorized {
		return body, nil
	}
	hide := strings.NewReplacer(web.Bearer(ctx.Header("Authorization")), "***").Replace
	var lines []string
	p.Errors = p.Errors[:min(len(p.Errors), maxFaults)]
	for _, e := range p.Errors {
		*e = huma.ErrorDetail{Location: fmt.Sprintf("%.80s", hide(e.Location)), Message: hide(e.Message)}
		lines = append(lines, web.Fault{Field: e.Location, Message: e.Message}.String())
	}
	if p.Detail = hide(p.Detail); len(lines) > 0 {
		p.Detail = strings.Join(lines, "\n")
	}
	if p.Status == http.StatusUnsupportedMediaType {
		p.Detail += ": send application/json"
	}
	return p, nil
}
