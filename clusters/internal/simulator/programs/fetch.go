package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const retries = 3

// patience is how long a fetcher waits.
type patience struct {
	// idle is the longest silence of a server, and pause is the first wait before a retry.
	idle, pause time.Duration
}

// fetcher gets the files of one server.
type fetcher struct {
	patience
	// answered is true once the server has sent any response but a 403, which is how a firewall keeps it out of reach.
	answered bool
}

// errBroken marks a body that did not arrive whole. The HTTP client retries only what goes wrong before the body.
var errBroken = errors.New("the transfer broke")

// fetch gives a file's content to read, from its start each time that the transfer is made again.
func (f *fetcher) fetch(ctx context.Context, address string, read func(io.Reader) error) error {
	for attempt := 0; ; attempt++ {
		err := f.fetchOnce(ctx, address, read)
		if !errors.Is(err, errBroken) || attempt == retries || ctx.Err() != nil {
			return err
		}
	}
}

func (f *fetcher) fetchOnce(ctx context.Context, address string, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("HOPCHECK_KUBE_DOWNLOAD_URL is not a URL")
	}
	client := f.client()
	defer client.HTTPClient.CloseIdleConnections()
	response, err := client.Do(request)
	if response == nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fmt.Errorf("%s: %s: %w", request.URL.Redacted(), response.Status, errAbsent)
	default:
		return fmt.Errorf("%s: %s", request.URL.Redacted(), response.Status)
	}
	silence := time.AfterFunc(f.idle, func() { cancel(fmt.Errorf("no data for %s", f.idle)) })
	defer silence.Stop()
	if err := read(watchedBody{response.Body, silence, f.idle}); err != nil {
		return fmt.Errorf("%s: %w", request.URL.Redacted(), err)
	}
	return nil
}

func (f *fetcher) client() *retryablehttp.Client {
	client := retryablehttp.NewClient()
	client.Logger, client.RetryMax, client.RetryWaitMin = nil, retries, f.pause
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.ResponseLogHook = func(_ retryablehttp.Logger, response *http.Response) {
		f.answered = f.answered || response.StatusCode != http.StatusForbidden
	}
	client.CheckRetry = func(ctx context.Context, response *http.Response, err error) (bool, error) {
		// A machine that is offline should hear so at once.
		if lookup, failed := errors.AsType[*net.DNSError](err); failed && lookup.IsNotFound {
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
	if transport, ok := client.HTTPClient.Transport.(*http.Transport); ok {
		transport.ResponseHeaderTimeout = f.idle
	}
	return client
}

// watchedBody puts off a timer each time that it is read.
type watchedBody struct {
	body    io.Reader
	silence *time.Timer
	idle    time.Duration
}

func (w watchedBody) Read(into []byte) (int, error) {
	w.silence.Reset(w.idle)
	n, err := w.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errBroken, err)
	}
	return n, err
}
