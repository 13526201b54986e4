package model

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"os"
	"testing"

	"github.com/tidwall/gjson"
)

// eachShared calls each with every line of a gzipped file of outside data.
func eachShared(t testing.TB, path string, each func(line []byte)) {
	file, err := os.Open("../../shared/" + path)
	if err != nil {
		t.Skip("the outside test data is absent:", err)
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(plain)
	for lines.Buffer(nil, MaxEventBytes); lines.Scan(); {
		each(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
}

func TestCostsAgreeWithRecordedUsage(t *testing.T) {
	policy, calls := DefaultPolicy(), 0
	eachShared(t, "recorded/usages.jsonl.gz", func(line []byte) {
		record := gjson.ParseBytes(line)
		n := func(name string) int64 { return record.Get("usage." + name).Int() }
		usage := Usage{
			Input: n("input_tokens"), Cached: n("cache_read_tokens"), CacheWrite: n("cache_write_tokens"),
			CacheWriteHour: n("cache_write_1h_tokens"), InputAudio: n("input_audio_tokens"), InputImage: n("input_image_tokens"),
			CachedAudio: n("cache_audio_read_tokens"), Output: n("output_tokens"), Reasoning: n("output_reasoning_tokens"),
			OutputAudio: n("output_audio_tokens"), OutputImage: n("output_image_tokens"), WebSearches: n("web_searches"),
		}
		want := USD(cmp.Or(record.Get("total_price").Float(), record.Get("input_price").Float()+record.Get("output_price").Float()))
		name := cmp.Or(record.Get("body.model").Str, record.Get("body.modelVersion").Str)
		got := policy.Quote(name, &usage, day(t, "2026-08-01"))
		if calls++; got.Fallback || got.Cost != want {
			t.Errorf("%s %+v costs %d (fallback %v), recorded as %d", name, usage, got.Cost, got.Fallback, want)
		}
	})
	if calls == 0 {
		t.Error("no calls were read")
	}
}

func day(t testing.TB, date string) Time {
	at, err := parseDate(date)
	if err != nil {
		t.Fatal(err)
	}
	return at
}
