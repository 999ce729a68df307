// Package probe samples what must stay reachable during a hop, and reads the alerts that fired.
package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	sampleLimit = 15 * time.Second
	// A timer that is this late shows that our own machine was suspended or starved.
	lateLimit = 2 * time.Second
)

// Backend is something to sample with a GET.
type Backend struct {
	URL string
	// Expect is a text that the body must hold, or "".
	Expect string
	// Client makes a client with connections of its own, which it keeps only if reuse is true.
	Client func(reuse bool) (*http.Client, error)
	// Behind is a URL on the way to the backend. While it is out too, nothing is known of the backend.
	Behind string
}

// localError marks a sample that says nothing about the cluster.
type localError struct{ error }

func (o localError) Unwrap() error { return o.error }

// badStatus is an answer that is neither 2xx nor 3xx.
type badStatus struct {
	code int
	text string
}

func (b badStatus) Error() string { return b.text }

// refusal reports whether the server would not say if the backend is up.
func (b badStatus) refusal() bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusTooManyRequests,
	}, b.code)
}

// get gives nil for a backend that is up.
func get(ctx context.Context, client *http.Client, address, expect string) error {
	ctx, cancel := context.WithTimeout(ctx, sampleLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return localError{err}
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if isLocal(failure.Err) {
			return localError{failure.Err}
		}
		return failure.Err // the URL may hold a token
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	switch status := (badStatus{response.StatusCode, response.Status}); {
	case status.refusal():
		return localError{fmt.Errorf("hopcheck's request was rejected: %w", status)}
	case status.code >= http.StatusBadRequest:
		return status
	case err == nil && !bytes.Contains(body, []byte(expect)):
		return fmt.Errorf("%s, without %q in the body", response.Status, expect)
	}
	return err
}

// isLocal reports an error of our own network, resolver, proxy or process.
func isLocal(err error) bool {
	_, resolving := errors.AsType[*net.DNSError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	onThisMachine := []error{syscall.ENETUNREACH, syscall.ENETDOWN, syscall.EADDRNOTAVAIL, syscall.EMFILE, syscall.ENOBUFS}
	return resolving || (operation != nil && operation.Op == "proxyconnect") ||
		slices.ContainsFunc(onThisMachine, func(e error) bool { return errors.Is(err, e) })
}

type sampler struct {
	Backend
	client *http.Client
	// control is nil, or a backend outside the cluster.
	control *sampler
	// stalled is when our own machine last woke up late, in Unix nanoseconds.
	stalled atomic.Int64
}

type reading struct {
	at     time.Time
	result chan error
}

// startSampling samples a backend each second, on new and on reused connections, until ctx ends. While
// control, which may have no URL, is out as well, the fault is ours.
func startSampling(ctx context.Context, into timeline.Writer, running *sync.WaitGroup, name string, backend, control Backend) error {
	for _, connection := range []string{timeline.NewConnections, timeline.ReusedConnections} {
		s := &sampler{Backend: backend}
		var err error
		s.client, err = backend.Client(connection == timeline.ReusedConnections)
		if err == nil && control.URL != "" {
			s.control = &sampler{Backend: control}
			s.control.client, err = control.Client(false)
		}
		if err != nil {
			return err
		}
		// A slow answer must not delay the next sample, and answers count in the order of asking.
		samples := make(chan reading, 3*sampleLimit/time.Second)
		state := timeline.Interval{Kind: timeline.Sampled, Object: timeline.Backend(name), Detail: connection, From: time.Now()}
		into.Add(state)
		running.Go(func() { s.ask(ctx, samples) })
		running.Go(func() {
			record(ctx, into, state, samples)
			s.client.CloseIdleConnections()
		})
	}
	return nil
}

func (s *sampler) ask(ctx context.Context, samples chan<- reading) {
	defer close(samples)
	for {
		next := reading{time.Now(), make(chan error, 1)}
		go func() { next.result <- s.take(ctx, next.at) }()
		samples <- next
		if wait.Sleep(ctx, time.Second) != nil {
			return
		}
		// Round(0) compares wall clocks, which run on while the machine is suspended.
		if time.Now().Round(0).Sub(next.at) > time.Second+lateLimit {
			s.stalled.Store(time.Now().UnixNano())
			late := reading{next.at.Add(time.Second), make(chan error, 1)}
			late.result <- localError{errors.New("the machine running hopcheck was suspended or overloaded")}
			samples <- late
		}
	}
}

func (s *sampler) take(ctx context.Context, began time.Time) error {
	// The control is asked at the same time, since an answer after the outage would prove nothing.
	var controlErr error
	var asking sync.WaitGroup
	if s.control != nil {
		asking.Go(func() { controlErr = get(ctx, s.control.client, s.control.URL, "") })
	}
	err := get(ctx, s.client, s.URL, s.Expect)
	asking.Wait()
	switch {
	case err == nil:
		return nil
	case s.stalled.Load() > began.UnixNano():
		return localError{err}
	case controlErr != nil:
		return localError{fmt.Errorf("the control URL did not answer either: %w", controlErr)}
	case s.Behind != "" && get(ctx, s.client, s.Behind, "") != nil:
		return localError{errors.New("it is reached through the API server, which was down")}
	}
	return err
}

// record turns the samples into intervals of outage, and of time that was not sampled.
func record(ctx context.Context, into timeline.Writer, sampled timeline.Interval, samples <-chan reading) {
	state := sampled
	state.Kind = ""
	for next := range samples {
		err, kind := <-next.result, timeline.Outage
		if _, ourFault := errors.AsType[localError](err); ourFault {
			kind = timeline.Unsampled
		} else if err == nil {
			kind = ""
		}
		if ctx.Err() != nil || kind == state.Kind {
			continue
		}
		into.End(state, next.at)
		state.Kind = kind
		if err != nil {
			state.From, state.Message = next.at, err.Error()
			into.Add(state)
		}
	}
	into.End(state, time.Now())
	into.End(sampled, time.Now())
}
