package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reins-guard/reins/bus"
)

// errRival says that a stream is not as this guard left it, so its state is stale.
var errRival = errors.New("another guard has written since this one did")

const writeTimeout = 2 * time.Second

// append stores data at exactly seq, or fails with errRival. It resends the same bytes
// until one of the two is certain, and tells failing of each attempt that was not.
func (st *store) append(ctx context.Context, stream jetstream.Stream, subject string, data []byte, seq uint64, failing func(error)) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := st.appendOnce(ctx, stream, subject, data, seq)
		if err == nil || errors.Is(err, errRival) || errors.Is(err, nats.ErrMaxPayload) {
			return err
		}
		if ctx.Err() == nil {
			failing(err)
		}
		if !bus.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

func (st *store) appendOnce(ctx context.Context, stream jetstream.Stream, subject string, data []byte, seq uint64) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	_, err := st.js.Publish(ctx, subject, data, jetstream.WithExpectLastSequence(seq-1), jetstream.WithRetryAttempts(0))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		if _, infoErr := st.info(ctx, stream.CachedInfo().Config.Name); errors.Is(infoErr, jetstream.ErrStreamNotFound) && !st.clustered {
			return fmt.Errorf("%w: the stream is gone", errRival)
		}
	}
	if !wrongSequence(err) {
		return err
	}
	// Our own earlier attempt fails a resend exactly as a rival's write does.
	stored, readErr := bus.Fetch(ctx, st.js, stream, seq)
	switch {
	case readErr == nil && bytes.Equal(stored.Data, data):
		return nil
	case readErr == nil || errors.Is(readErr, bus.ErrTrimmed):
		return errRival
	case !errors.Is(readErr, jetstream.ErrMsgNotFound):
		return readErr
	}
	if info, err := st.info(ctx, stream.CachedInfo().Config.Name); err == nil && info.State.LastSeq+1 < seq {
		return fmt.Errorf("%w: NATS has lost acknowledged writes, from message %d", errRival, info.State.LastSeq+1)
	}
	return err // a write is still on its way
}

func wrongSequence(err error) bool {
	code := codeOf(err)
	return code == jetstream.JSErrCodeStreamWrongLastSequence || code == codeWrongLastSeqPending
}

// storageRefused tells a server that will not store from one that is away or electing.
func storageRefused(err error) bool {
	return codeOf(err) != 0 && codeOf(err) != codeUnavailable && !wrongSequence(err)
}
