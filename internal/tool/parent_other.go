//go:build !linux

package tool

import "syscall"

// Only Linux can signal a process when its parent dies.
func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}
