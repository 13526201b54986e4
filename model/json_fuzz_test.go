package model

import "testing"

func FuzzJSONValues(f *testing.F) {
	for _, seed := range []string{`0.000000001`, `1e9`, `null`, `"off"`, `"2026-01-01 10:00:00+0000"`, `"2026-01-01T10:00:00.5Z"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		readsBack[Money](t, text)
		readsBack[Count](t, text)
		readsBack[Time](t, text)
		readsBack[Duration](t, text)
	})
}

// readsBack checks that what is written of an accepted value can be read, and is written the same again.
func readsBack[T any](t *testing.T, text []byte) {
	var value, again T
	if Unmarshal(text, &value) != nil {
		return
	}
	written, err := Marshal(&value)
	if err == nil {
		err = Unmarshal(written, &again)
	}
	if twice, _ := Marshal(&again); err != nil || string(twice) != string(written) {
		t.Fatalf("%s as a %T is written as %s, and then as %s (%v)", text, value, written, twice, err)
	}
}
