// Package programs gets kube-apiserver, kube-scheduler and kube-controller-manager.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// The programs.
const (
	APIServer         = "kube-apiserver"
	Scheduler         = "kube-scheduler"
	ControllerManager = "kube-controller-manager"
)

const (
	// oldestMinor is the first Kubernetes that the local cluster's flags and CRDs suit.
	oldestMinor = 17
	// reach is how many minors away a substitute may be.
	reach = 4
)

func names() []string { return []string{APIServer, Scheduler, ControllerManager} }

// Set is a folder that holds the three programs.
type Set struct {
	Dir     string
	Version release.Version
}

// Path gives one program's path.
func (s Set) Path(program string) string { return filepath.Join(s.Dir, program) }

// Finder knows where programs may come from.
type Finder struct {
	// Folder is the user's own, or "".
	Folder string `json:"folder,omitempty"`
	Cache  string `json:"cache"`
	// DownloadURL is laid out like dl.k8s.io. "off" turns downloads off.
	DownloadURL string `json:"downloadURL"`

	// Tests set these in place of the usual limits and of this machine's operating system.
	patience patience
	system   string
}

// NewFinder reads its settings from the environment. A folder that is not "" overrides the one there.
func NewFinder(folder string) (Finder, error) {
	finder := Finder{
		Folder:      cmp.Or(folder, os.Getenv("HOPCHECK_KUBE_DIR")),
		Cache:       os.Getenv("HOPCHECK_CACHE"),
		DownloadURL: cmp.Or(os.Getenv("HOPCHECK_KUBE_DOWNLOAD_URL"), "https://dl.k8s.io"),
	}
	var err error
	if finder.Cache == "" {
		finder.Cache, err = os.UserCacheDir()
		if err != nil {
			return Finder{}, fmt.Errorf("find a cache folder: %w; set HOPCHECK_CACHE", err)
		}
		finder.Cache = filepath.Join(finder.Cache, "hopcheck")
	}
	if finder.Folder != "" {
		finder.Folder, err = filepath.Abs(finder.Folder)
		if err != nil {
			return Finder{}, err
		}
	}
	finder.Cache, err = filepath.Abs(finder.Cache)
	return finder, err
}

// Nearest gives the programs of a Kubernetes minor or, where no source has those, of the nearest one.
// A source that fails is an error, since a run on another minor would test something else.
func (f Finder) Nearest(ctx context.Context, wanted release.Minor, progress func(string)) (Set, error) {
	own, err := f.inFolder(ctx)
	if err != nil {
		return Set{}, err
	}
	advice := fmt.Sprintf("put %s in a folder and name it with --kube-dir", strings.Join(names(), ", "))
	system := cmp.Or(f.system, runtime.GOOS)
	var firstMiss error
	for _, minor := range byDistance(wanted) {
		if set, ok := own[minor]; ok {
			return set, nil
		}
		if system != "linux" {
			continue
		}
		set, err := f.cached(ctx, minor, progress)
		if err == nil || ctx.Err() != nil {
			return set, cmp.Or(ctx.Err(), err)
		}
		if _, missed := errors.AsType[unpublished](err); !missed {
			return Set{}, fmt.Errorf("cannot get Kubernetes %s:\n%w\nTry again, or %s. With no network, "+
				"HOPCHECK_KUBE_DOWNLOAD_URL=off and no conda on PATH make hopcheck use the nearest minor that it "+
				"already has", minor, err, advice)
		}
		firstMiss = cmp.Or(firstMiss, err)
	}
	if system != "linux" {
		return Set{}, fmt.Errorf("a local cluster needs Kubernetes' servers, which are published for Linux and not for macOS; "+
			"use --provider kind, or build those of %s, %s", wanted, advice)
	}
	return Set{}, fmt.Errorf("cannot get Kubernetes %s or a minor near it:\n%w\nInstall micromamba, mamba or conda, or %s",
		wanted, firstMiss, advice)
}

// byDistance lists the minors to try. Of two that are as near, the newer comes first.
func byDistance(wanted release.Minor) []release.Minor {
	centre := max(wanted.Y, oldestMinor)
	minors := []release.Minor{{X: 1, Y: centre}}
	for distance := 1; distance <= reach; distance++ {
		minors = append(minors, release.Minor{X: 1, Y: centre + distance})
		if centre-distance >= oldestMinor {
			minors = append(minors, release.Minor{X: 1, Y: centre - distance})
		}
	}
	return minors
}

// inspect checks that dir holds every program, and asks for their version.
func inspect(ctx context.Context, dir string) (Set, error) {
	set := Set{Dir: dir}
	for _, name := range names() {
		if _, err := exec.LookPath(set.Path(name)); err != nil {
			return Set{}, err
		}
	}
	output, err := exec.CommandContext(ctx, set.Path(Scheduler), "--version").Output()
	if err != nil {
		return Set{}, fmt.Errorf("run %s --version: %w", set.Path(Scheduler), err)
	}
	set.Version, err = release.Parse(strings.TrimPrefix(string(output), "Kubernetes "))
	if err != nil {
		return Set{}, fmt.Errorf("%s --version: %w", set.Path(Scheduler), err)
	}
	return set, nil
}
