// Package supervisor runs each cluster's simulator in a process of its own, so that a cluster can
// outlive the command that made it, and so that it ends even if that command is killed.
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

// The launcher and the supervisor talk over two pipes. On the supervisor's standard
// input, keepWord lets the cluster live on, and the end of input without it ends the supervisor.
// On its standard output the supervisor writes readyWord, or why it failed.
const (
	folderVariable = "HOPCHECK_SUPERVISE"
	keepWord       = "keep"
	readyWord      = "ready"
)

// Handle ties a supervisor to the process that started it. A nil one holds nothing.
type Handle struct {
	folder ledger.Folder
	pipe   io.WriteCloser
	exited chan struct{}
}

// Launch starts the supervisor of a recorded cluster, and returns when OpenShift is installed.
// It calls started once the supervisor runs. Keep or Drop the handle whatever the error.
func Launch(ctx context.Context, folder ledger.Folder, started func()) (*Handle, error) {
	handle := &Handle{folder: folder, exited: make(chan struct{})}
	answer, err := handle.start()
	if err != nil {
		return nil, fmt.Errorf("start the cluster's supervisor: %w", err)
	}
	started()
	select {
	case <-ctx.Done():
		return handle, context.Cause(ctx)
	case line := <-answer:
		switch line {
		case readyWord:
			return handle, nil
		case "":
			log, _ := os.ReadFile(folder.Path(logFile))
			line = "its supervisor stopped: " + redact.Line(string(log), 1000)
		}
		return handle, fmt.Errorf("start the cluster: %s", line)
	}
}

func (h *Handle) start() (<-chan string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(h.folder.Path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The arguments are only for people who read a process list.
	command := exec.Command(self, "supervise-cluster", h.folder.Name())
	command.Env = append(os.Environ(), folderVariable+"="+string(h.folder))
	command.Dir = "/"
	command.Stderr = log
	// A session of its own keeps Ctrl-C from reaching the cluster before its state has been saved.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	h.pipe, err = command.StdinPipe()
	if err != nil {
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
		close(h.exited)
	}()
	return answer, nil
}

// Keep lets the supervisor outlive this process.
func (h *Handle) Keep() error {
	if h == nil {
		return nil
	}
	_, err := fmt.Fprintln(h.pipe, keepWord)
	return errors.Join(err, h.pipe.Close())
}

// Drop returns when the supervisor has ended.
func (h *Handle) Drop(ctx context.Context) {
	if h == nil {
		return
	}
	h.pipe.Close()
	_ = Stop(ctx, h.folder) // one that is still starting ends by the closed pipe
	<-h.exited
}
