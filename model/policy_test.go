package model

import "testing"

func TestShownPolicyParses(t *testing.T) {
	for _, preset := range Presets() {
		p, err := ParsePolicy([]byte("overrides: [{match: {agent: a}, preset: support, session: {steps: 3}}]"), preset)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := ParsePolicy([]byte(p.YAML()), ""); err != nil {
			t.Fatal(err, p.YAML())
		}
	}
}
