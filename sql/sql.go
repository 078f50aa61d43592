// Package sql holds the numbered migrations. A released one is never edited,
// and each must leave a schema on which the release before it still runs.
package sql

import (
	_ "embed"
)

//go:embed 0001_outbox.sql
var outbox string

//go:embed 0002_emit.sql
var emit string

//go:embed 0003_portal.sql
var portal string

//go:embed 0004_activity.sql
var activity string

//go:embed 0005_jobs.sql
var jobs string

// Migrations lists the migrations in order: version n is at index n-1.
// Each names the relay's schema as {schema}.
var Migrations = []string{outbox, emit, portal, activity, jobs}
