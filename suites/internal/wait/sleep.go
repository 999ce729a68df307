package wait

import (
	"context"
	"time"
)

// Sleep waits for a time. If ctx ends first, it gives the cause.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
