// Package manual checks that what the Markdown pages point to exists.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	root = os.DirFS("../..")

	fence       = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // without a scheme
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	citedTest   = regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`")
	definedTest = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Benchmark)\w+)\(`)
)

// files returns the text of each file whose name has the suffix, by path.
func files(t *testing.T, suffix string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.IsDir() && name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			var text []byte
			text, err = fs.ReadFile(root, name)
			found[name] = string(text)
		}
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

func matches(pattern *regexp.Regexp, text string) (groups []string) {
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, m[1])
	}
	return groups
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, title := range matches(heading, fence.ReplaceAllString(page, "")) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for name, page := range pages {
		for _, target := range matches(link, fence.ReplaceAllString(page, "")) {
			file, anchor, _ := strings.Cut(target, "#")
			linked := name
			if file != "" {
				linked = path.Join(path.Dir(name), file)
			}
			_, err := fs.Stat(root, linked)
			if assert.NoError(t, err, "%s links to %s", name, target) && anchor != "" {
				assert.Contains(t, anchors(pages[linked]), anchor, "%s links to %s", name, target)
			}
		}
	}
}

func TestCitedTestsExist(t *testing.T) {
	defined := map[string]bool{}
	for _, source := range files(t, "_test.go") {
		for _, test := range matches(definedTest, source) {
			defined[test] = true
		}
	}
	for name, page := range files(t, ".md") {
		for _, test := range matches(citedTest, page) {
			assert.True(t, defined[test], "%s cites %s", name, test)
		}
	}
}
