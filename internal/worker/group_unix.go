//go:build unix

package worker

import (
	"os/exec"
	"syscall"
)

// watchdogScript blocks until its standard input closes, which the kernel does when this program
// dies for any reason. It then removes the scratch directory and kills its own process group.
const watchdogScript = `trap '' HUP INT TERM; read -r line; rm -rf -- "$1"; kill -s KILL 0`

// A processGroup is a process group whose leader is a watchdog shell. The leader also reserves the
// group's id until killAll, so that the signal cannot reach an unrelated group.
type processGroup struct{ watchdog *exec.Cmd }

// startInGroup starts cmd in a new group.
func startInGroup(cmd *exec.Cmd, scratchDirectory string) (*processGroup, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "w2lab-watchdog", scratchDirectory)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil { // watchdog keeps the pipe open until Wait
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	group := &processGroup{watchdog}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		group.killAll()
		return nil, err
	}
	return group, nil
}

// killAll kills every process of the group. It must be called exactly once.
func (g *processGroup) killAll() {
	_ = syscall.Kill(-g.watchdog.Process.Pid, syscall.SIGKILL) // fails only if the group is empty
	_ = g.watchdog.Wait()
}
