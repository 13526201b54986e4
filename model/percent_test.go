package model

import "testing"

func TestPercentOfALimit(t *testing.T) {
	for text, want := range map[string]Money{"+50%": 250 * Cent, "50 %": 250 * Cent, "7%": 35 * Cent, "12.5%": 625 * Cent / 10} {
		share, err := ParsePercent(text)
		if got, ok := ShareOf(5*Dollar, share); err != nil || !ok || got != want {
			t.Errorf("%s of $5 = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "%", "50", "-5%", "0%", "1,5%", "1e9%"} {
		if _, err := ParsePercent(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	if steps, _ := ShareOf(Count(3), 0.1); steps != 1 {
		t.Errorf("10%% of 3 steps = %d; a grant must add something", steps)
	}
	if _, ok := ShareOf(Money(Off), 0.5); ok {
		t.Error("a limit that is off has no share")
	}
}

func FuzzParsePercent(f *testing.F) {
	f.Add("+50%")
	f.Add("1e400%")
	f.Fuzz(func(t *testing.T, text string) {
		if share, err := ParsePercent(text); err == nil {
			if amount, _ := ShareOf(MaxAmount, share); amount <= 0 || amount > 100*MaxAmount {
				t.Fatalf("%q gives %d", text, amount)
			}
		}
	})
}
