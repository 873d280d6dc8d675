package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Name is what people are told of the sandbox.
const Name = "Landlock"

// Nests says that a confined program can confine its own children further.
const Nests = true

// oldestABI is the first version of Landlock that lets a file move between folders, and that forbids truncating one.
const oldestABI = 3

const (
	onFiles   = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSResolveUnix
	onFolders = onFiles | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	// Nobody may make a device anywhere, since root could write to the disk through one.
	confined = onFolders | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// devices are what ordinary programs write to, although it is no file of theirs.
var devices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts",
	"/dev/shm", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/nvidiactl", "/dev/nvidia0", "/dev/nvidia-uvm",
}

// nameServices hold the sockets through which the C library looks up hosts and users.
var nameServices = []string{"/run/systemd/resolve", "/run/systemd/userdb", "/run/nscd", "/var/lib/sss/pipes"}

// wayOut are the capabilities with which root could leave the sandbox.
var wayOut = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYS_PTRACE, unix.CAP_SYS_BOOT, unix.CAP_BPF,
}

// Probe returns an [*UnavailableError] unless programs can be confined here.
var Probe = sync.OnceValue(func() error {
	const remedy = "use Linux 6.2 or later with landlock among its security modules, " +
		"and let a container make the landlock system calls"
	if version, err := ll.LandlockGetABIVersion(); err != nil {
		return &UnavailableError{fmt.Sprintf("the kernel offers no Landlock (%v)", err), remedy}
	} else if version < oldestABI {
		return &UnavailableError{fmt.Sprintf("the kernel's Landlock has version %d, which is too old", version), remedy}
	}
	return nil
})

// ForkExec is [syscall.ForkExec] inside the sandbox. The caller calls release once the program has ended.
//
// Landlock confines a thread and its children, so the program is started by a thread that is given up for it.
// That thread has to live as long as the program, since its end would send the program its Pdeathsig.
func (p *Policy) ForkExec(path string, args []string, attr *syscall.ProcAttr) (pid int, release func(), err error) {
	// The program could otherwise trace that thread, and through its memory command the others.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, nil, err
	}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		err := p.confineThread()
		if err == nil {
			pid, err = syscall.ForkExec(path, args, attr)
		}
		if started <- err; err == nil {
			<-ended
		}
	}()
	err = <-started
	return pid, func() { close(ended) }, err
}

// Exec is [syscall.Exec] inside the sandbox.
func (p *Policy) Exec(path string, args, env []string) error {
	if err := p.confineThread(); err != nil {
		return err
	}
	return syscall.Exec(path, args, env)
}

// confineThread ties the goroutine to its thread for good, so that Go ends the thread rather than use it again.
func (p *Policy) confineThread() error {
	runtime.LockOSThread()
	ruleset, flags, err := p.ruleset()
	if err != nil {
		return fmt.Errorf("cannot make the sandbox: %w", err)
	}
	defer unix.Close(ruleset)
	if os.Geteuid() == 0 {
		for _, capability := range wayOut {
			// This fails only in a container that has taken even more away.
			_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
	}
	if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
		err = ll.LandlockRestrictSelf(ruleset, flags)
	}
	if err != nil {
		return fmt.Errorf("cannot enter the sandbox: %w", err)
	}
	return nil
}

// ruleset confines sockets and signals too, where the kernel is new enough.
func (p *Policy) ruleset() (fd int, flags uint32, err error) {
	if err := Probe(); err != nil { // the library's best effort would be no sandbox at all
		return 0, 0, err
	}
	config := landlock.Config{HandledAccessFS: confined, Scoped: ll.ScopeSignal | ll.ScopeAbstractUnixSocket}
	sockets := nameServices
	if p.AnySocket {
		config.Scoped, sockets = ll.ScopeSignal, []string{"/"}
	}
	writable := slices.Concat(p.Writable, devices)
	if os.Geteuid() != 0 {
		// A browser writes there to set up its own sandbox. Root could change the kernel's settings.
		writable = append(writable, "/proc")
	}
	var rules []landlock.Rule
	allow := func(paths []string, rights landlock.AccessFSSet) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(rights, path).IgnoreIfMissing())
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(rights&onFiles, path).IgnoreIfMissing())
			}
		}
	}
	allow(writable, onFolders)
	allow(sockets, ll.AccessFSResolveUnix)
	return config.BestEffort().NewRulesetFD(rules...)
}
