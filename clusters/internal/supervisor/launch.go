// Package supervisor runs each cluster's stand-ins in a process of its own, so that a cluster can
// outlive the command that made it, and so that they end even if that command is killed.
package supervisor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// The launcher and the supervisor talk over two pipes. On the leash, the supervisor's standard
// input, keepWord lets the cluster live on, and the end of input without it ends the supervisor.
// On its standard output the supervisor writes readyWord, or why it failed.
const (
	folderVariable = "HOPCHECK_SUPERVISE"
	keepWord       = "keep"
	readyWord      = "ready"
)

// Leash ties a supervisor to the process that started it. A nil one holds nothing.
type Leash struct {
	folder ledger.Folder
	pipe   io.WriteCloser
	exited chan struct{}
}

// Launch starts the supervisor of a recorded cluster, and returns when OpenShift is installed.
// Keep or Drop the leash whatever the error.
func Launch(ctx context.Context, folder ledger.Folder) (*Leash, error) {
	leash := &Leash{folder: folder, exited: make(chan struct{})}
	answer, err := leash.start()
	if err != nil {
		return nil, fmt.Errorf("start the cluster's supervisor: %w", err)
	}
	select {
	case <-ctx.Done():
		return leash, context.Cause(ctx)
	case line := <-answer:
		switch line {
		case readyWord:
			return leash, nil
		case "":
			log, _ := os.ReadFile(folder.Path(logFile))
			line = "its supervisor stopped: " + redact.Line(string(log), 1000)
		}
		return leash, fmt.Errorf("start the cluster: %s", line)
	}
}

func (l *Leash) start() (<-chan string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(l.folder.Path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The arguments are only for people who read a process list.
	command := exec.Command(self, "supervise-cluster", l.folder.Name())
	command.Env, command.Dir, command.Stderr = append(os.Environ(), folderVariable+"="+string(l.folder)), "/", log
	// A session of its own keeps Ctrl-C from reaching the cluster before its state has been saved.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if l.pipe, err = command.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(output).ReadString('\n') // no line means that it crashed
		answer <- strings.TrimSpace(line)
		_ = command.Wait() // a failure shows as a cluster that stops answering
		close(l.exited)
	}()
	return answer, nil
}

// Keep lets the supervisor outlive this process.
func (l *Leash) Keep() error {
	if l == nil {
		return nil
	}
	_, err := fmt.Fprintln(l.pipe, keepWord)
	return errors.Join(err, l.pipe.Close())
}

// Drop returns when the supervisor has ended.
func (l *Leash) Drop(ctx context.Context) {
	if l == nil {
		return
	}
	l.pipe.Close()
	_ = Stop(ctx, l.folder) // one that is still starting ends by the closed pipe
	<-l.exited
}
