package supervisor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// The launcher and the supervisor talk over two pipes. On the leash, the supervisor's standard
// input, keepWord lets the cluster live on, and the end of input without it removes the cluster.
// On its standard output the supervisor writes readyWord, or why it failed.
const (
	folderVariable = "HOPCHECK_SUPERVISE"
	keepWord       = "keep"
	readyWord      = "ready"
)

// Cluster is a local cluster that this process started.
type Cluster struct {
	Folder
	leash  io.WriteCloser
	exited chan struct{}
}

// Launch starts a cluster, and returns when it is installed.
func Launch(ctx context.Context, record Record) (*Cluster, error) {
	folder, err := create(record)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{Folder: folder, exited: make(chan struct{})}
	answer, err := cluster.start()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the cluster's supervisor: %w", err), os.RemoveAll(string(folder)))
	}
	select {
	case <-ctx.Done():
		err = context.Cause(ctx)
	case line := <-answer:
		switch line {
		case readyWord:
			return cluster, nil
		case "":
			log, _ := os.ReadFile(folder.path(logFile))
			line = "its supervisor stopped: " + redact.Line(string(log), 1000)
		}
		err = fmt.Errorf("start the local cluster: %s", line)
	}
	return nil, errors.Join(err, cluster.Destroy(context.WithoutCancel(ctx)))
}

func create(record Record) (Folder, error) {
	folder, err := FolderOf(record.Spec.Name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(string(folder)), 0o700); err != nil {
		return "", fmt.Errorf("%w; set HOPCHECK_STATE to a writable folder", err)
	}
	if err := os.Mkdir(string(folder), 0o700); errors.Is(err, fs.ErrExist) {
		return "", usage.Errorf("cluster %[1]s exists already; choose another name, or run `hopcheck cluster down %[1]s`", folder.Name())
	} else if err != nil {
		return "", err
	}
	data, err := json.MarshalIndent(record, "", "  ")
	if err == nil {
		err = renameio.WriteFile(folder.path(recordFile), data, 0o600)
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(string(folder)))
	}
	return folder, nil
}

func (c *Cluster) start() (<-chan string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(c.path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The arguments are only for people who read a process list.
	command := exec.Command(self, "supervise-cluster", c.Name())
	command.Env, command.Dir, command.Stderr = append(os.Environ(), folderVariable+"="+string(c.Folder)), "/", log
	// A session of its own keeps Ctrl-C from reaching the cluster before its state has been saved.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.leash, err = command.StdinPipe(); err != nil {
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
		close(c.exited)
	}()
	return answer, nil
}

// Keep lets the cluster outlive this process.
func (c *Cluster) Keep() error {
	_, err := fmt.Fprintln(c.leash, keepWord)
	return errors.Join(err, c.leash.Close())
}

// Destroy stops the cluster and deletes its folder.
func (c *Cluster) Destroy(ctx context.Context) error {
	c.leash.Close()
	err := c.Remove(ctx)
	<-c.exited
	return err
}
