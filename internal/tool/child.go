package tool

import (
	"os/exec"
	"runtime"
	"syscall"
)

// Start starts a command that gets signal if this process dies. The channel gives what Wait does.
func Start(command *exec.Cmd, signal syscall.Signal) (<-chan error, error) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	signalOnParentDeath(command.SysProcAttr, signal)
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// Linux takes the thread that forked for the parent, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			ended <- command.Wait()
		}
	}()
	return ended, <-started
}
