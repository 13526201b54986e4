package model

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestShellReadsBackEveryWord(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	pieces := []string{"a", " ", "'", `"`, `\`, "$x", "`", "*", "~", "#", ";", "\n", "\t", "\x1b", "\u009b", "\u202e", "订单", "f"}
	random := rand.New(rand.NewPCG(1, 2))
	texts, script := []string{}, `printf '%s\0'`
	for range 300 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		word := ShellWord(text)
		if Printable(word) != word {
			t.Errorf("%q is quoted as %q, which is not printable", text, word)
		}
		texts, script = append(texts, text), script+" "+word
	}
	out, err := exec.Command("bash", "-c", script).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, texts) {
		t.Fatalf("bash read %q (%v), want %q", got, err, texts)
	}
}

func TestCommandLineKeepsANameFromBecomingAFlag(t *testing.T) {
	for key, want := range map[Key]string{
		{"acme", "ticket 81"}: "reins grant 'acme/ticket 81' --usd 2",
		{"--tenant", "x"}:     "reins grant --usd 2 -- --tenant/x",
	} {
		if got := key.CommandLine("grant", "--usd", "2"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
