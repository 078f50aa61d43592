//go:build examples

package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/outbox-relay/outbox-relay/internal/harness"
)

// snippet is the first block of code after a heading of the producers' page.
func snippet(t *testing.T, heading, language string) string {
	_, section, _ := strings.Cut(read(t, "../docs/producers.md"), "# "+heading+"\n")
	_, code, found := strings.Cut(section, "```"+language+"\n")
	require.True(t, found, "no %s under %s", language, heading)
	code, _, _ = strings.Cut(code, "```")
	return code
}

// shop makes an application's table, and returns the environment of a role
// that has rights on it, and otherwise only those of --grant-app.
func shop(w *harness.World) []string {
	role := "shop_" + w.Database
	w.Exec(fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'shop';
		CREATE TABLE orders (id integer PRIMARY KEY, paid boolean NOT NULL);
		INSERT INTO orders VALUES (17, false);
		GRANT SELECT, UPDATE ON orders TO %[1]s`, role))
	w.Exec(w.Must("schema", "--grant-app", role))
	cfg, err := pgx.ParseConfig(w.Server.URL(w.Database))
	require.NoError(w.T, err)
	return []string{
		fmt.Sprintf("DATABASE_URL=postgres://%s:shop@%s/%s", role, w.Server.Addr(), w.Database),
		"PGHOST=" + cfg.Host, fmt.Sprint("PGPORT=", cfg.Port), "PGDATABASE=" + w.Database, "PGUSER=" + role, "PGPASSWORD=shop",
	}
}

func TestRecipeEmitsInTheTransactionOfItsChange(t *testing.T) {
	for _, recipe := range []struct {
		heading, language string
		frame             string // the program around the snippet
		command           []string
	}{
		{"Go", "go", "recipe.go.txt", []string{"go", "run"}},
		{"Django", "python", "recipe.py", []string{python}},
		{"Rails", "ruby", "recipe.rb", []string{"ruby"}},
		{"Prisma", "js", "prisma/recipe.mjs", []string{"node"}},
		{"JDBC", "java", "Recipe.java", []string{"java", "-cp", "/usr/share/java/postgresql.jar"}},
	} {
		t.Run(recipe.heading, func(t *testing.T) {
			w, dir := harness.New(t), t.TempDir()
			if recipe.heading == "Prisma" {
				generatePrismaClient(t, dir)
			}
			program := filepath.Join(dir, strings.TrimSuffix(filepath.Base(recipe.frame), ".txt"))
			code := snippet(t, recipe.heading, recipe.language)
			source := strings.NewReplacer("// RECIPE", code, "# RECIPE", code).Replace(read(t, "testdata/"+recipe.frame))
			require.NoError(t, os.WriteFile(program, []byte(source), 0o600))
			run(t, ".", shop(w), append(recipe.command, program)...)

			ids := harness.Values[string](w, `SELECT e.id FROM outbox.events e JOIN orders o ON o.xmin = e.xmin
				WHERE paid AND type = 'order.paid' AND key = 'order-17' AND payload::jsonb @> '{"total": 42}'`)
			require.Len(t, ids, 1)
			w.Must("run", "--drain")
			require.Equal(t, ids, w.Receiver.Accepted())
		})
	}
}

// generatePrismaClient lets a program in dir import the client.
func generatePrismaClient(t *testing.T, dir string) {
	// These keep Prisma off the network: generating needs no schema engine.
	offline := []string{"CHECKPOINT_DISABLE=1", "PRISMA_SCHEMA_ENGINE_BINARY=/bin/false"}
	run(t, "testdata/prisma", offline, "node_modules/.bin/prisma", "generate")
	modules, err := filepath.Abs("testdata/prisma/node_modules")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
}

func TestRecipesForAnApplicationsOwnTests(t *testing.T) {
	w := harness.New(t)
	w.Migrate()
	id := harness.Value[string](w, snippet(t, "SQL function", "sql"))

	var kind, key, payload string
	require.NoError(t, w.DB.QueryRow(t.Context(), snippet(t, "In your tests", "sql")).Scan(&kind, &key, &payload))
	require.Equal(t, []string{"order.paid", "order-17", `{"total": 42}`}, []string{kind, key, payload})

	run(t, ".", append(w.Env, "PATH="+filepath.Dir(w.Binary)), "/bin/sh", "-ec", snippet(t, "In your tests", "sh"))
	require.Equal(t, []string{id}, harness.Values[string](w, `SELECT event_id FROM outbox.attempts WHERE status_code = 200`))
	require.Zero(t, harness.Value[int](w, `SELECT count(*)`+harness.Slot))
}
