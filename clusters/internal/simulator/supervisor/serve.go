package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/controlplane"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/openshift"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// The supervisor is this same executable, started again. Taking over here and not in main lets
// any test binary that uses the suites make local clusters with no set-up of its own.
func init() {
	folder := ledger.Folder(os.Getenv(folderVariable))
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

func serve(folder ledger.Folder) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // the launcher may be gone when we answer
	// As for the Kubernetes programs: the heap is small, and the processor is what several clusters compete for.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(4 << 30)
	record, err := folder.Record()
	if err != nil {
		return err
	}
	lock := flock.New(folder.Path(lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := renameio.WriteFile(folder.Path(pidFile), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	abandoned := make(chan struct{})
	go func() {
		if word, _ := io.ReadAll(os.Stdin); strings.TrimSpace(string(word)) != keepWord {
			close(abandoned)
			stop()
		}
	}()

	if record.Kind != nil {
		return playOnKind(ctx, folder, record) // its record must last as long as its containers
	}
	err = play(ctx, folder, record)
	select {
	case <-abandoned:
		return os.RemoveAll(string(folder))
	default:
		return err
	}
}

func playOnKind(ctx context.Context, folder ledger.Folder, record ledger.Record) error {
	plane, err := newExistingPlane(folder.Kubeconfig())
	if err != nil {
		return err
	}
	simulator, err := openshift.New(record.Spec, plane, nil)
	if err != nil {
		return err
	}
	return simulator.Run(ctx, func() { fmt.Println(readyWord) })
}

func play(ctx context.Context, folder ledger.Folder, record ledger.Record) error {
	// The cluster's own kubeconfig is the one that it is upgraded through: for a hosted cluster, the management cluster's.
	dirs := []string{string(folder)}
	if record.Spec.Topology() == scenario.Hosted {
		dirs = []string{folder.Path(guestFolder), string(folder)}
	}
	ownKinds, managementKinds, err := openshift.InstalledDefinitions(record.Spec)
	if err != nil {
		return err
	}
	blueprint, err := readBlueprint(folder)
	if err != nil {
		return err
	}
	options := []controlplane.Options{{Definitions: ownKinds, HoldScheduler: blueprint != nil}, {Definitions: managementKinds}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	planes := make([]*Plane, len(dirs))
	var starting errgroup.Group
	for i, dir := range dirs {
		starting.Go(func() (err error) {
			planes[i], err = StartPlane(ctx, dir, record, options[i])
			return err
		})
	}
	err = starting.Wait()
	for _, plane := range planes {
		if plane != nil {
			defer plane.Stop()
			go func() {
				plane.AwaitFailure(ctx)
				cancel()
			}()
		}
	}
	if err != nil {
		return err
	}
	var management manager.Kubernetes
	if len(planes) > 1 {
		management = planes[1]
	}
	simulator, err := openshift.New(record.Spec, planes[0], management)
	if err == nil && blueprint != nil {
		simulator.Imitate(blueprint)
	}
	if err == nil {
		err = simulator.Run(ctx, func() { fmt.Println(readyWord) })
	}
	return cmp.Or(planes[0].Failure(), planes[len(planes)-1].Failure(), err)
}

// readBlueprint gives nil for a cluster that is not a twin.
func readBlueprint(folder ledger.Folder) (blueprint *twin.Blueprint, err error) {
	data, err := os.ReadFile(folder.Path(twin.File))
	if errors.Is(err, fs.ErrNotExist) {
		return blueprint, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &blueprint)
	}
	return blueprint, err
}
