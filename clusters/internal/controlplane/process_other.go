//go:build !linux

package controlplane

import "syscall"

// Only Linux has a signal for that. Elsewhere the supervisor's process group is ended as a whole.
func dieWithParent() *syscall.SysProcAttr { return nil }
