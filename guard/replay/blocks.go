package replay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"
)

const (
	blockSize = 128 << 10
	// maxLine leaves room for a transcript's line that holds images.
	maxLine = 64 << 20
)

var errLongLine = fmt.Errorf("the line is longer than %d MiB", maxLine>>20)

// buffers holds the memory of blocks that have been parsed.
var buffers = sync.Pool{New: func() any { return new([blockSize]byte) }}

// block is a run of whole lines, the unit of parallel work.
type block struct {
	data []byte
	// first is the number of its first line, and bytes what it took of the file.
	first int
	bytes int64
	// err is what went wrong on the line after data.
	err error
}

// blocks cuts t at line ends. Only the last block may end without one.
func (t *text) blocks() iter.Seq[block] {
	return func(yield func(block) bool) {
		data, line, skipping := newBuffer(), 1, false
		for {
			held := len(data)
			data = slices.Grow(data, max(held/2, 1))
			n, err := fill(t, data[held:cap(data)])
			data = data[:held+n]
			if skipping {
				_, rest, ended := bytes.Cut(data, []byte("\n"))
				data, skipping = data[:copy(data, rest)], !ended
			}
			b := block{first: line}
			switch end := held + bytes.LastIndexByte(data[held:], '\n') + 1; {
			case errors.Is(err, io.EOF):
				b.data = data
			case err != nil:
				b.data, b.err = data[:bytes.LastIndexByte(data, '\n')+1], fmt.Errorf("the file cannot be read from here on: %w", err)
			case end > held:
				b.data, data = data[:end], append(newBuffer(), data[end:]...)
				line += bytes.Count(b.data, []byte("\n"))
			case len(data) > maxLine:
				b.err, data, skipping = errLongLine, newBuffer(), true
				line++
			default:
				continue
			}
			if b.bytes = t.raw.take(); !yield(b) || err != nil {
				return
			}
		}
	}
}

// fill is io.ReadFull, except that it keeps the end of a file apart from the end of a cut gzip stream.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

func newBuffer() []byte { return buffers.Get().(*[blockSize]byte)[:0] }

// release gives the block's memory back. Nothing may point into it.
func (b block) release() {
	if cap(b.data) == blockSize {
		buffers.Put((*[blockSize]byte)(b.data[:blockSize]))
	}
}

// lines yields the lines that are not blank, with their numbers and their line ends.
func (b block) lines() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := b.first
		for line := range bytes.Lines(b.data) {
			// Joining files leaves a byte order mark in the middle.
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			if len(bytes.TrimSpace(line)) > 0 && !yield(number, line) {
				return
			}
			number++
		}
	}
}
