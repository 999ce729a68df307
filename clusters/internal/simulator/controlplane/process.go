package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/tool"
)

var fatalLine = regexp.MustCompile(`(?m)^(F\d{4} |panic: |Error: ).*`)

// process is a running Kubernetes program.
type process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

func startProcess(program, log string, args []string) (*process, error) {
	output, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	p := &process{command: exec.Command(program, args...), log: log, exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = output, output
	// None of the user's environment, whose proxy would take traffic off the machine. Start-up is mostly garbage collection.
	p.command.Env = []string{"GOGC=400", "GOMEMLIMIT=2GiB"}
	ended, err := tool.Start(p.command, syscall.SIGKILL)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", filepath.Base(program), err)
	}
	go func() {
		<-ended // failure reads the state
		close(p.exited)
	}()
	return p, nil
}

// kill does not ask, since an API server that is asked to stop waits a minute for its watches.
func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have exited already
}

// failure gives an error if the process has exited.
func (p *process) failure() error {
	select {
	case <-p.exited:
		log, _ := os.ReadFile(p.log)
		reason := log[max(len(log)-600, 0):]
		if fatal := fatalLine.FindAll(log, -1); fatal != nil {
			reason = fatal[len(fatal)-1] // the end of the log is then only stacks
		}
		return fmt.Errorf("%s stopped (%s): %s", filepath.Base(p.command.Path), p.command.ProcessState, redact.Line(string(reason), 600))
	default:
		return nil
	}
}
