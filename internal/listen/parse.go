package listen

import (
	"bytes"
	"encoding/json"
)

// node is a JSON value that keeps its order and spelling.
type node struct {
	key   string // quoted; empty outside an object
	token string // a scalar, or the opening bracket
	items []node
}

// maxDepth keeps an indented body from growing with the square of its size.
const maxDepth = 32

func parseJSON(body []byte) (root node, ok bool) {
	if !json.Valid(body) {
		return root, false
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	next := func() string {
		start := decoder.InputOffset()
		_, _ = decoder.Token() // the body is valid
		return string(bytes.TrimLeft(body[start:decoder.InputOffset()], " \t\r\n,:"))
	}
	var parse func(key string, depth int) node
	parse = func(key string, depth int) node {
		n := node{key: key, token: next()}
		if n.token != "{" && n.token != "[" {
			return n
		}
		for ok = ok && depth < maxDepth; ok && decoder.More(); {
			if key = ""; n.token == "{" {
				key = next()
			}
			n.items = append(n.items, parse(key, depth+1))
		}
		next()
		return n
	}
	ok = true
	root = parse("", 0)
	return root, ok
}
