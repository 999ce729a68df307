// Package download reads a document of a bounded size from a URL or a file.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// The largest real update channel is a few megabytes.
	sizeLimit    = 64 << 20
	requestLimit = 30 * time.Second
)

var errTooLarge = errors.New("it is larger than 64 MiB")

// IsURL tells a URL from a file's name.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://")
}

// File gives a file's content. Its errors name the file.
func File(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readLimited(file)
	if errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, err
}

// URL honours the proxy variables, and retries what may pass. Its errors leave out the address, which may hold a password.
func URL(ctx context.Context, address string) ([]byte, error) {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = 3
	client.RetryWaitMin = 500 * time.Millisecond
	client.HTTPClient.Timeout = requestLimit
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	ctx, cancel := context.WithTimeout(ctx, 5*requestLimit) // Retry-After can ask for any wait
	defer cancel()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if response == nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return readLimited(response.Body)
}

func readLimited(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, sizeLimit+1))
	if len(data) > sizeLimit {
		return nil, errTooLarge
	}
	return data, err
}
