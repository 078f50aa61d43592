package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/outbox-relay/outbox-relay/relay/store"
)

// Imported is what ImportEndpoints did.
type Imported struct {
	Added     int     `json:"added"`
	Updated   int     `json:"updated"`
	Unchanged int     `json:"unchanged"`
	Endpoints []Saved `json:"endpoints"`
}

// ImportEndpoints adds or updates an endpoint for each line. If any line is
// wrong, it reports them all and writes nothing. After any other error, the
// result has what was written before it, whose secrets must still be shown.
func (a *Admin) ImportEndpoints(ctx context.Context, lines []ImportLine, migrate, dryRun bool) (Imported, error) {
	done := Imported{Endpoints: []Saved{}}
	version, err := a.store.Version(ctx)
	if err != nil {
		return done, err
	}
	find := a.store.EndpointsNamed
	if version == 0 && migrate && dryRun && len(a.latest().Keys) > 0 {
		find = func(context.Context, ...string) (map[string]store.Endpoint, error) { return nil, nil }
	} else if err := a.readyToSeal(ctx, migrate && !dryRun); err != nil {
		return done, err
	}
	err = whileStale(func() error {
		plans, err := a.planImport(ctx, lines[len(done.Endpoints):], find)
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(plans, endpointChunk) {
			if !dryRun {
				// An interrupt must not leave it unknown whether generated secrets were stored.
				if err := context.Cause(ctx); err != nil {
					return err
				}
				if err := a.save(context.WithoutCancel(ctx), chunk...); err != nil {
					return err
				}
			}
			done.add(chunk, dryRun)
		}
		return nil
	})
	return done, err
}

func (i *Imported) add(plans []plan, dryRun bool) {
	counts := map[string]*int{Added: &i.Added, Updated: &i.Updated, Unchanged: &i.Unchanged}
	for _, p := range plans {
		if *counts[p.Result]++; dryRun {
			p.Secret = ""
		}
		i.Endpoints = append(i.Endpoints, p.Saved)
	}
}

type findEndpoints = func(context.Context, ...string) (map[string]store.Endpoint, error)

func (a *Admin) planImport(ctx context.Context, lines []ImportLine, find findEndpoints) (plans []plan, _ error) {
	var problems []error
	seen := map[string]int{}
	for chunk := range slices.Chunk(lines, endpointChunk) {
		var names []string
		for _, line := range chunk {
			if checkEndpointName(line.Name) == nil {
				names = append(names, line.Name)
			}
		}
		rows, err := find(ctx, names...)
		if err != nil {
			return nil, err
		}
		for _, line := range chunk {
			var old *opened
			if row, exists := rows[line.Name]; exists {
				if old, err = a.open(row); err != nil {
					return nil, err
				}
			}
			p, err := a.planLine(line, old, seen[line.Name])
			if line.Name != "" && seen[line.Name] == 0 {
				seen[line.Name] = line.Number
			}
			if plans = append(plans, p); err != nil {
				field := fmt.Sprint("line ", line.Number)
				problems = append(problems, invalid(field, "%s", strings.ReplaceAll(err.Error(), "\n", "\n"+field+": ")))
			}
		}
	}
	return plans, errors.Join(problems...)
}

func (a *Admin) planLine(line ImportLine, old *opened, earlier int) (plan, error) {
	if line.Err != nil {
		return plan{}, line.Err
	}
	p, err := a.planWhole(line.NewEndpoint, old)
	switch {
	case earlier > 0:
		err = errors.Join(invalid("name", "is also on line %d: keep one of them", earlier), err)
	case old != nil && old.Tenant != line.Tenant && checkOwner(line.NewEndpoint) == nil:
		err = errors.Join(ErrTenantIsFixed, err)
	}
	return p, err
}

// ErrTenantIsFixed refuses to give an endpoint another tenant.
var ErrTenantIsFixed = invalid("tenant", "can't be changed, since the endpoint's deliveries are the old tenant's: remove the endpoint and add it again")
