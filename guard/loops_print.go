package guard

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/reins-guard/reins/model"
)

// textPrint is the digest of a step's text.
type textPrint struct{ Whole uint64 }

func printText(text string) textPrint { return textPrint{xxh3.HashString(text)} }

// toolPrint is the digest of one tool call and its result.
type toolPrint struct {
	Tool, Quote        string
	Name, Call, Result uint64
	Finished, Failed   bool
}

func printTool(t *model.Tool) toolPrint {
	p := toolPrint{Tool: t.Name, Name: xxh3.HashString(t.Name), Result: xxh3.Hash(t.Result), Finished: t.Finished()}
	p.Call = xxh3.HashSeed(canonicalArgs(t.Args), p.Name)
	p.Failed = t.OK != nil && !*t.OK
	return p
}

// canonicalArgs returns args with sorted keys and no spacing. Numbers stay as they are
// written, because rounding them would make two long ids one.
func canonicalArgs(args []byte) []byte {
	value := jsontext.Value(bytes.Clone(args))
	if value.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) != nil {
		return args
	}
	return value
}
