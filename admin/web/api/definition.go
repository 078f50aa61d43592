package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"github.com/outbox-relay/outbox-relay/admin"
)

// DefinitionBody holds an endpoint's settings, in the form of a line of an import.
type DefinitionBody struct {
	RawBody []byte `contentType:"application/json"`
}

// Resolve is called by huma, once the body is read.
func (b DefinitionBody) Resolve(huma.Context) []error {
	if err := json.Unmarshal(b.RawBody, new(json.RawMessage)); err != nil {
		return []error{notJSON{err}}
	}
	return nil
}

// notJSON has the status and the place that huma gives that fault in the bodies which it parses itself.
type notJSON struct{ error }

func (notJSON) GetStatus() int { return 400 }

func (e notJSON) ErrorDetail() *huma.ErrorDetail {
	return &huma.ErrorDetail{Location: "body", Message: e.Error()}
}

// describeBody puts a schema that no Go type gives into the document.
func (s *server) describeBody(op *huma.Operation, name string, schema *huma.Schema) {
	s.api.OpenAPI().Components.Schemas.Map()[name] = schema
	op.RequestBody.Content["application/json"].Schema = &huma.Schema{Ref: "#/components/schemas/" + name}
}

func settingsSchema() *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false, Properties: map[string]*huma.Schema{}}
	for _, setting := range admin.EndpointSettings {
		p := &huma.Schema{Type: huma.TypeString, Nullable: true}
		forms := []*huma.Schema{p}
		if setting.Separator != "" {
			forms = append(forms, &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}})
		}
		switch setting.Name {
		case "headers", "options":
			forms = append(forms, &huma.Schema{Type: huma.TypeObject, AdditionalProperties: &huma.Schema{Type: huma.TypeString}})
		case "concurrency":
			forms = append(forms, &huma.Schema{Type: huma.TypeInteger})
		}
		if len(forms) > 1 {
			p = &huma.Schema{OneOf: forms}
		}
		// Not as the schema's default, which a generated client would send in an update.
		if p.Description = setting.Help; setting.Default != "" {
			p.Description += " Default: " + setting.Default
		}
		schema.Properties[setting.Key()] = p
	}
	return schema
}

func newEndpointSchema() *huma.Schema {
	schema := settingsSchema()
	schema.Required = []string{"name", "url"}
	schema.Properties["name"] = &huma.Schema{Type: huma.TypeString, Description: "Up to 128 letters, digits and _ . : -"}
	schema.Properties["tenant"] = &huma.Schema{Type: huma.TypeString, Description: "Whose events it gets. Give this or all_tenants. It can't be changed."}
	schema.Properties["all_tenants"] = &huma.Schema{Type: huma.TypeBoolean, Description: "It gets every tenant's events, and those without one."}
	schema.Properties["paused"] = &huma.Schema{Type: huma.TypeBoolean, Description: "It collects deliveries until it is resumed."}
	return schema
}
