package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"
)

// listeners are a server's sockets. With TLS, the plain one is on loopback, for jobs and commands on
// this machine, whose address no certificate names.
type listeners struct{ plain, secure net.Listener }

func listen(dir string, config *settings) (listeners, error) {
	encryption, err := config.tls.config()
	if err != nil {
		return listeners{}, err
	}
	socket, err := net.Listen("tcp", config.listen)
	switch holder, _ := readAddress(dir); {
	case errors.Is(err, syscall.EADDRINUSE) && holder == "http://"+config.listen:
		return listeners{}, folderInUse(dir)
	case errors.Is(err, syscall.EADDRINUSE):
		return listeners{}, fmt.Errorf("the address %s is already in use; stop what listens there, or choose another port with --listen", config.listen)
	case err != nil:
		return listeners{}, fmt.Errorf("--listen: %w", err)
	case encryption == nil:
		return listeners{plain: socket}, nil
	}
	local, err := listenLocally()
	if err != nil {
		return local, errors.Join(err, socket.Close())
	}
	local.secure = tls.NewListener(socket, encryption)
	return local, nil
}

func listenLocally() (listeners, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	return listeners{plain: socket}, err
}

func (l listeners) close() error {
	if l.secure == nil {
		return l.plain.Close()
	}
	return errors.Join(l.plain.Close(), l.secure.Close())
}
