package config

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const referencePage = "../docs/settings.md"

var (
	update = flag.Bool("update", false, "rewrite the tables of "+referencePage)
	// A tag can't hold a backquote, so braces stand for them.
	backquotes     = strings.NewReplacer("{", "`", "}", "`")
	generatedTable = regexp.MustCompile(`(?s)(<!-- go generate ./config: (\w+) -->\n).*?(<!-- end -->)`)
)

func TestReferenceIsCurrent(t *testing.T) {
	tables := map[string]string{}
	for _, v := range (variables{}).list() {
		table, fallback, file := "relay", "", ""
		if strings.HasPrefix(v.name, endpointPrefix) {
			table = "endpoint"
		}
		if _, value, found := strings.Cut(v.tag.Get("env"), ", default="); found {
			fallback = "`" + value + "` "
		}
		if v.secret {
			file = "yes "
		}
		require.NotEmpty(t, v.tag.Get("help"), v.name)
		meaning := strings.TrimSpace(v.tag.Get("help") + " " + v.tag.Get("more"))
		tables[table] += fmt.Sprintf("| `%s` | %s| %s| %s |\n", v.name, fallback, file, backquotes.Replace(meaning))
	}

	page, err := os.ReadFile(referencePage)
	require.NoError(t, err)
	current := generatedTable.ReplaceAllStringFunc(string(page), func(old string) string {
		m := generatedTable.FindStringSubmatch(old)
		defer delete(tables, m[2])
		return m[1] + "\n| Variable | Default | [File](#secrets-in-files) | Meaning |\n|---|---|---|---|\n" + tables[m[2]] + "\n" + m[3]
	})
	require.Empty(t, tables, "the page has no place for these")
	if *update {
		require.NoError(t, os.WriteFile(referencePage, []byte(current), 0o644))
		return
	}
	require.Equal(t, current, string(page), "docs/settings.md is stale: run `go generate ./config`")
}
