package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"
)

type tlsSettings struct{ certificateFile, keyFile string }

func (s *tlsSettings) addFlags(f *pflag.FlagSet) {
	f.StringVar(&s.certificateFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	f.StringVar(&s.keyFile, "tls-key", "", "the PEM `file` of the certificate's private key")
}

// config returns nil for plain HTTP.
func (s tlsSettings) config() (*tls.Config, error) {
	if s == (tlsSettings{}) {
		return nil, nil
	}
	if s.certificateFile == "" || s.keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key need each other")
	}
	c := &certificate{files: s}
	if err := c.refresh(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{GetCertificate: c.get, NextProtos: []string{"http/1.1"}}, nil
}

// certificate follows its files, so that a renewal needs no restart, which would interrupt jobs.
type certificate struct {
	files tlsSettings

	mu      sync.Mutex
	written [2]time.Time
	pair    *tls.Certificate
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		slog.Warn("cannot read the new certificate, so the old one stays in use", "error", err)
	}
	return c.pair, nil
}

func (c *certificate) refresh() error {
	var written [2]time.Time
	for i, path := range []string{c.files.certificateFile, c.files.keyFile} {
		if info, err := os.Stat(path); err == nil {
			written[i] = info.ModTime()
		}
	}
	if c.pair != nil && written == c.written {
		return nil
	}
	c.written = written
	pair, err := tls.LoadX509KeyPair(c.files.certificateFile, c.files.keyFile)
	if err == nil {
		c.pair = &pair
	}
	return err
}
