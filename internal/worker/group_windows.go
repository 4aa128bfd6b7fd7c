package worker

import (
	"cmp"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A processGroup is a job object that kills its processes when its handle closes, which the
// system does when this program dies for any reason.
type processGroup struct{ job windows.Handle }

// startInGroup starts cmd and assigns it to a new job object, which its descendants inherit.
func startInGroup(cmd *exec.Cmd, _ string) (*processGroup, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	group := &processGroup{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		group.killAll()
		return nil, err
	}
	var assignError error
	err = cmd.Process.WithHandle(func(handle uintptr) { assignError = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if err := cmp.Or(err, assignError); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		group.killAll()
		return nil, err
	}
	return group, nil
}

// killAll kills every process of the job. It must be called exactly once.
func (g *processGroup) killAll() { _ = windows.CloseHandle(g.job) }
