package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func quantile[T cmp.Ordered](samples []T, q float64) T {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)-1)+0.5)]
}

func median[T cmp.Ordered](samples []T) T { return quantile(samples, 0.5) }

func timeEach(n int, do func(i int)) []time.Duration {
	took := make([]time.Duration, n)
	for i := range took {
		start := time.Now()
		do(i)
		took[i] = time.Since(start)
	}
	return took
}

// together runs workers side by side, and passes on the first failure.
func together(workers int, work func(worker int)) {
	var group sync.WaitGroup
	var first atomic.Pointer[any]
	for worker := range workers {
		group.Go(func() {
			defer func() {
				if problem := recover(); problem != nil {
					first.CompareAndSwap(nil, &problem)
				}
			}()
			work(worker)
		})
	}
	group.Wait()
	if problem := first.Load(); problem != nil {
		panic(*problem)
	}
}

// load is the result of one round.
type load struct {
	perSecond float64
	// cpu is the server's, for one request.
	cpu time.Duration
}

// drive keeps each worker's request going for one round: the next is sent when the last is answered.
func (r *run) drive(server *process, workers int, newWorker func(worker int) func()) load {
	var done atomic.Int64
	cpu, start := server.cpu(), time.Now()
	together(workers, func(worker int) {
		for request := newWorker(worker); time.Since(start) < r.length; done.Add(1) {
			request()
		}
	})
	return load{float64(done.Load()) / time.Since(start).Seconds(), (server.cpu() - cpu) / time.Duration(done.Load())}
}

// inTurn alternates the contenders, so that a busy moment hits them alike, and returns each one's medians.
func (r *run) inTurn(contenders ...func() load) []load {
	rates, cpus := make([][]float64, len(contenders)), make([][]time.Duration, len(contenders))
	for range r.rounds {
		for i, round := range contenders {
			l := round()
			rates[i], cpus[i] = append(rates[i], l.perSecond), append(cpus[i], l.cpu)
		}
	}
	medians := make([]load, len(contenders))
	for i := range medians {
		medians[i] = load{median(rates[i]), median(cpus[i])}
	}
	return medians
}

func brief(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
	}
	return fmt.Sprintf("%.0f µs", d.Seconds()*1e6)
}

func row(path, figure string) { fmt.Printf("| %s | %s | | |\n", path, figure) }

func rateRow(path string, ours, baseline float64, of string) {
	fmt.Printf("| %s | %.0f/s | %.0f/s, %s | %.0f%% |\n", path, ours, baseline, of, 100*ours/baseline)
}

func timeRow(path string, ours, baseline time.Duration, of string) {
	fmt.Printf("| %s | %s | %s, %s | %.1f× |\n", path, brief(ours), brief(baseline), of, float64(ours)/float64(baseline))
}
