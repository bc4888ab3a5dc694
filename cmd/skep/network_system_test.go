//go:build system

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

const namespaceVariable = "SKEP_TEST_IN_NAMESPACE"

func init() { suiteOf = func(m *testing.M) testscript.TestingM { return confinedSuite{m} } }

// confinedSuite runs every test, and so all that a test starts, in a network namespace that has only loopback.
// No setting would do: the servers of Hive 2 and 3 listen on every interface, whatever they are told.
type confinedSuite struct{ *testing.M }

func (s confinedSuite) Run() int {
	inside := os.Getenv(namespaceVariable) != ""
	step := runInNamespace
	if inside {
		step = raiseLoopback
	}

	if err := step(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if inside {
		return s.M.Run()
	}
	return 0
}

func runInNamespace() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	classPaths, err := compileServers()
	if err != nil {
		return err
	}

	command := exec.CommandContext(context.Background(), self, os.Args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Env = append(append(os.Environ(), classPaths...), namespaceVariable+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		command.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}

	if err := command.Start(); err != nil {
		return fmt.Errorf("these tests need a network namespace; allow user namespaces, or run them as root: %w", err)
	}
	return command.Wait()
}

// compileServers runs outside the namespace, since Maven needs the network. It returns the variables that classes reads.
func compileServers() ([]string, error) {
	var variables []string
	for name, args := range map[string]string{"HDFS": "hdfs", "KMS": "kms", "S3A": "s3a", "Iceberg": "iceberg", "2": "hive 2", "3": "hive 3", "4": "hive 4"} {
		command := exec.CommandContext(context.Background(), "./compile", strings.Fields(args)...)
		command.Dir, command.Stderr = "../../tools", os.Stderr
		classPath, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("tools/compile %s: %w", args, err)
		}
		variables = append(variables, "CLASSES_"+name+"="+strings.TrimSpace(string(classPath)))
	}
	return variables, nil
}

// classes returns the class path of a version of Hive, or of "HDFS", "KMS" or "S3A".
func classes(name string) string { return os.Getenv("CLASSES_" + name) }

func raiseLoopback() error {
	if err := checkConfined(); err != nil {
		return err
	}

	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()

	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// checkConfined fails if a port that this process or a child opens could be reached from another machine.
func checkConfined() error {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			err = errors.Join(err, fmt.Errorf("a server could be reached from outside, through %s", each.Name))
		}
	}
	return err
}

// Other users of this machine share its loopback, so that must not be the tests' either.
func TestNoServerCanBeReachedFromOutside(t *testing.T) {
	check(t, checkConfined())

	listener, _ := listen(t)
	defer func() { check(t, listener.Close()) }()
	socket := fmt.Sprintf(" 0100007F:%04X 00000000:0000 0A ", listener.Addr().(*net.TCPAddr).Port)
	if !strings.Contains(output(t, "cat", "/proc/net/tcp"), socket) {
		t.Error("a child of the tests is not in their network")
	}
	if strings.Contains(readFile(t, fmt.Sprintf("/proc/%d/net/tcp", os.Getppid())), socket) {
		t.Error("the tests share the network of the process that started them")
	}
}
