package supervisor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	kwoklog "sigs.k8s.io/kwok/pkg/log"

	"github.com/hopcheck/hopcheck/clusters/internal/openshift"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// The supervisor is this same executable, started again. Taking over here and not in main lets
// any test binary that uses the suites make local clusters with no set-up of its own.
func init() {
	folder := Folder(os.Getenv(folderVariable))
	if folder == "" {
		return
	}
	if err := serve(folder); err != nil {
		slog.Error("the cluster has stopped", "error", err)
		fmt.Println(redact.Line(err.Error(), 2000))
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(folder Folder) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // the launcher may be gone when we answer
	ctrllog.SetLogger(logr.Discard())
	// kwok logs an error for every pod that is deleted under it.
	ctx = kwoklog.NewContext(ctx, kwoklog.NewLogger(io.Discard, kwoklog.LevelError))
	record, err := folder.Record()
	if err != nil {
		return err
	}
	lock := flock.New(folder.path(lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := renameio.WriteFile(folder.path(pidFile), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	abandoned := make(chan struct{})
	go func() {
		if word, _ := io.ReadAll(os.Stdin); strings.TrimSpace(string(word)) != keepWord {
			close(abandoned)
			stop()
		}
	}()

	err = play(ctx, folder, record)
	select {
	case <-abandoned:
		return os.RemoveAll(string(folder))
	default:
		return err
	}
}

func play(ctx context.Context, folder Folder, record Record) error {
	plane, err := StartPlane(ctx, string(folder), record)
	if err != nil {
		return err
	}
	defer plane.Stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(plane.Watch(ctx)) }()
	standIn, err := openshift.New(record.Spec, plane)
	if err != nil {
		return err
	}
	if err := standIn.Run(ctx, func() { fmt.Println(readyWord) }); err != nil {
		return err
	}
	return plane.Failure()
}
