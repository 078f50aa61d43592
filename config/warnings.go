package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// injected matches what Kubernetes sets for a Service whose name starts with outbox.
var injected = regexp.MustCompile(`_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_(TCP|UDP|SCTP)(_\w+)?)?)$`)

// warnings names the variables that were probably meant to do something, and don't.
func (env *environment) warnings() []string {
	var known []string
	for _, v := range (variables{}).list() {
		known = append(known, v.name)
		if v.secret {
			known = append(known, v.name+fileSuffix)
		}
	}
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(env.values)) {
		switch {
		case slices.Contains(known, name), injected.MatchString(name):
		default:
			if likely := likelyName(name, known); likely != "" {
				warnings = append(warnings, fmt.Sprintf("%s is not a setting and is ignored: did you mean %s?", name, likely))
			}
		}
	}
	return warnings
}

// likelyName returns the name that was probably meant, or "" if none is close.
func likelyName(name string, names []string) string {
	typed := strings.TrimPrefix(strings.ToUpper(name), prefix)
	typed = strings.TrimPrefix(typed, "RELAY_")
	typed = strings.NewReplacer("DB_", "DATABASE_", "WEBHOOK_", "ENDPOINT_").Replace(typed)
	if slices.Contains(names, endpointPrefix+typed) {
		return endpointPrefix + typed
	}
	// Two edits cover swapped letters, but would turn any very short name into another.
	best, bestDistance := "", min(len(typed)/2, 2)+1
	for _, candidate := range names {
		if distance := levenshtein.ComputeDistance(prefix+typed, candidate); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
