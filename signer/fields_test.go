package signer

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// decodeField is stringFields for one name, done the slow way.
func decodeField(t *testing.T, object []byte, name string) string {
	dec := json.NewDecoder(bytes.NewReader(object))
	_, err := dec.Token()
	require.NoError(t, err)
	for dec.More() {
		key, err := dec.Token()
		require.NoError(t, err)
		var value json.RawMessage
		require.NoError(t, dec.Decode(&value))
		if key == name && value[0] == '"' {
			var text string
			require.NoError(t, json.Unmarshal(value, &text))
			return text
		}
	}
	return ""
}

func FuzzStringFields(f *testing.F) {
	f.Add([]byte(` {"x":["a","no",{"a":"no"}],"y":"a","":"b","a":1,"\u0061":"\\\"","a":"no","b":""}`))
	f.Add([]byte(`{"a":"\`))
	f.Fuzz(func(t *testing.T, body []byte) {
		a, b := stringFields(body, "a", "b")
		if json.Valid(body) && utf8.Valid(body) && isObject(body) {
			require.Equal(t, decodeField(t, body, "a"), string(a))
			require.Equal(t, decodeField(t, body, "b"), string(b))
		}
	})
}

func FuzzTrailingField(f *testing.F) {
	f.Add([]byte(`{"x":{"y":1},"t":"e","z":[{"a":"no"}],"a":"yes"}`))
	f.Add([]byte(`{"x":{"y":1,"t":"e","a":"no"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		value := trailingField(body, `,"t":"e"`, "a")
		if value != nil && json.Valid(body) && utf8.Valid(body) {
			require.True(t, isObject(body))
			// With a repeated key, the two may choose differently.
			if bytes.Count(body, []byte(`"a"`)) == 1 && !bytes.Contains(body, []byte(`\u0061`)) {
				require.Equal(t, decodeField(t, body, "a"), string(value))
			}
		}
	})
}
