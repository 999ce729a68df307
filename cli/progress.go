package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	progressAfter = 2 * time.Second
	progressEvery = 5 * time.Second
)

// showProgress says what a command is doing once that has taken a while, and again until stop is called.
func showProgress(out io.Writer, doing func() string) (stop func()) {
	start := time.Now()
	stopped := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for pause := progressAfter; ; pause = progressEvery {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
				fmt.Fprintf(out, "%s (%s)\n", doing(), time.Since(start).Round(time.Second))
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}
