package admin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportLinesAsPeopleWriteThem(t *testing.T) {
	lines, err := ReadImport(strings.NewReader("\uFEFF" + `{"name": "a", "tenant": 9007199254740993, "Previous_Secret": "s", "filter": null}` + "\r\n\r\n" +
		"\uFEFF" + ` {"name": "b", "all-tenants": true, "paused": true, "concurrency": 8, "types": ["x.*", "y"], ` +
		`"headers": {"A": "1", "B": "2"}, "options": {"livemode": true, "api_version": "v"}}`))
	require.NoError(t, err)
	require.Equal(t, []ImportLine{
		{Number: 1, NewEndpoint: NewEndpoint{Name: "a", Tenant: "9007199254740993", Settings: Values{"previous-secret": "s", "filter": ""}}},
		{Number: 3, NewEndpoint: NewEndpoint{Name: "b", AllTenants: true, Paused: true, Settings: Values{
			"concurrency": "8", "types": "x.*,y", "headers": `{"A":"1","B":"2"}`, "options": "api_version=v,livemode=true",
		}}},
	}, lines)
}

// badImports are inputs by what is said of them.
var badImports = map[string]string{
	"is empty":                   "\n \n",
	"is a JSON array":            `[{"name": "a"}]`,
	"over several lines":         "{\n\"name\": \"a\"\n}",
	"is UTF-16":                  "\xff\xfe{\x00}\x00",
	"is not UTF-8":               "{\"tenant\": \"caf\xe9\"}",
	"wrong at byte 15 of 27":     `{"name": "a"} {"name": "b"}`,
	"is not one JSON object":     `name,url`,
	"Tenant: is given twice":     `{"tenant": "a", "Tenant": "b"}`,
	"filterTypes: is not known":  `{"filterTypes": ["a"]}`,
	"must be true or false":      `{"all_tenants": "false"}`,
	"tenant: must be a string":   `{"tenant": ["a", "b"]}`,
	"could mean none or all":     `{"types": []}`,
	"which would make it two":    `{"headers": ["A: 1\nB: 2"]}`,
	"or an array of strings":     `{"retry": [1, 5]}`,
	"line 2: is longer than 104": "{}\n" + strings.Repeat(" ", maxImportLine+1),
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	for message, input := range badImports {
		lines, err := ReadImport(strings.NewReader(input))
		if err == nil {
			err = lines[0].Err
		}
		require.ErrorContains(t, err, message)
	}
}

func FuzzReadImport(f *testing.F) {
	f.Add(`{"name": "a", "tenant": 1, "types": ["a"], "headers": {"A": "1"}, "options": {"a": true}}`)
	for _, input := range badImports {
		f.Add(input[:min(len(input), 100)])
	}
	f.Fuzz(func(t *testing.T, input string) {
		lines, _ := ReadImport(strings.NewReader(input))
		for _, line := range lines {
			require.LessOrEqual(t, line.Number, strings.Count(input, "\n")+1)
			for name := range line.Settings {
				_, known := findSetting(name)
				require.True(t, known, name)
			}
		}
	})
}
