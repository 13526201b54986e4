package access

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"
)

// Listen opens a port, and says what to do if it is taken. flag is the one that chooses the address.
func Listen(address, flag string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use, perhaps by a reins with another data folder\n"+
			"Stop that program, or choose another port with %s HOST:PORT (port 0 takes any free one)", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

// LocalURL is how this machine reaches a listening address.
func LocalURL(scheme string, listening net.Addr) string {
	at, ok := listening.(*net.TCPAddr)
	if ok && at.IP.IsUnspecified() {
		return scheme + "://127.0.0.1:" + strconv.Itoa(at.Port)
	}
	return scheme + "://" + listening.String()
}
