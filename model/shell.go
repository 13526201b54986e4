package model

import (
	"fmt"
	"strings"
)

// ShellWord quotes text so that a shell reads it back as one argument. The result is printable.
func ShellWord(text string) string {
	special := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+", r)
	}
	switch {
	case text != "" && !strings.ContainsFunc(text, special):
		return text
	case Printable(text) == text && !strings.Contains(text, `\`): // fish reads backslashes inside quotes
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	word := []byte("$'")
	for _, b := range []byte(text) {
		if special(rune(b)) {
			word = fmt.Appendf(word, `\x%02x`, b)
		} else {
			word = append(word, b)
		}
	}
	return string(word) + "'"
}

// CommandLine is a command on this session for a person to paste. The flags must need no quoting.
func (k Key) CommandLine(verb string, flags ...string) string {
	words := append([]string{"reins", verb, ShellWord(k.String())}, flags...)
	if strings.HasPrefix(k.Tenant, "-") {
		words = append(append([]string{"reins", verb}, flags...), "--", ShellWord(k.String()))
	}
	return strings.Join(words, " ")
}
