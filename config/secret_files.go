package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxSecretFile = 64 << 10

// secretFile is what a _FILE variable's file held, or why it could not be used.
type secretFile struct{ text, problem string }

// secretFiles are by the name of their variable.
type secretFiles map[string]secretFile

func (f secretFiles) reread(paths map[string]string) secretFiles {
	files := maps.Clone(f)
	for name := range f {
		// A pipe, such as <(vault read …), gives its content once, and to open it again could block.
		if info, err := os.Stat(paths[name]); err != nil || info.Mode().IsRegular() || info.IsDir() {
			files[name] = readSecretFile(paths[name])
		}
	}
	return files
}

func readSecretFile(path string) secretFile {
	text, err := ReadSecretFile(path)
	if err != nil {
		return secretFile{problem: err.Error()}
	}
	return secretFile{text: text}
}

func (f secretFiles) differences(other secretFiles) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return f[name] == other[name] })
}

// ReadSecretFile is ReadSecret of a file.
func ReadSecretFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", unreadable(err)
	}
	defer func() { _ = f.Close() }()
	return ReadSecret(f)
}

// ReadSecret reads a short text, and trims it. Its errors show none of it.
func ReadSecret(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxSecretFile+1))
	if err != nil {
		return "", unreadable(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	switch {
	case len(content) > maxSecretFile:
		return "", fmt.Errorf("the file is over the limit of %d KiB: check the path", maxSecretFile>>10)
	case text == "":
		return "", errors.New("the file is empty: write the value to it, or leave the setting out")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errors.New("the file is not UTF-8 text: save it as that")
	}
	return text, nil
}

// unreadable leaves the path out: it is easy to put the secret itself there by mistake.
func unreadable(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("can't read the file (%w): check the path and its permissions", err)
}
