package event

// The types of the events that the relay itself writes.
const (
	EndpointFailing   = "outbox.endpoint.failing"
	EndpointRecovered = "outbox.endpoint.recovered"
	EndpointDisabled  = "outbox.endpoint.disabled"
	DeliveryDead      = "outbox.delivery.dead"
)

// ForOperators reports whether a type is one of the relay's own.
func ForOperators(eventType string) bool {
	switch eventType {
	case EndpointFailing, EndpointRecovered, EndpointDisabled, DeliveryDead:
		return true
	}
	return false
}
