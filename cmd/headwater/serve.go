package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/store"
	"headwater/server"
	"headwater/web"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	shutdownGrace = 5 * time.Second
)

func newServeCommand() *cobra.Command {
	config := newSettings()
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the service: the job queue, the API and the console",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := config.startLog(); err != nil {
				return err
			}
			running, err := startServer(dataFolder(cmd), config)
			if err != nil {
				return err
			}
			return errors.Join(running.serveUntilDone(cmd.Context(), cmd.OutOrStdout()), running.close())
		},
	}
	cmd.Flags().AddFlagSet(config.flags)
	return cmd
}

// runningServer is a service that answers HTTP.
type runningServer struct {
	*service
	// local is where this machine reaches it; public, where users do.
	local, public url.URL
	http          *http.Server
	failed        chan error
}

// startServer opens dir, and serves it where other commands can find it. All that can refuse the
// address comes first: an open service starts queued and scheduled jobs, and closing it would fail them.
func startServer(dir string, config *settings) (*runningServer, error) {
	if err := config.readEnvironment(); err != nil {
		return nil, err
	}
	publicURL, err := parsePublicURL(config.publicURL)
	if err != nil {
		return nil, err
	}
	if err := config.checkSandbox(dir); err != nil {
		return nil, err
	}
	sockets, err := listen(dir, config)
	if err != nil {
		return nil, err
	}
	s, err := openService(dir, config)
	if errors.Is(err, store.ErrLocked) {
		err = folderInUse(dir)
	}
	if err != nil {
		return nil, errors.Join(err, sockets.close())
	}
	running := s.serve(sockets, publicURL)
	if running.public.Scheme == "http" && !sockets.plain.Addr().(*net.TCPAddr).IP.IsLoopback() {
		slog.Warn("tokens and rows cross the network unencrypted; use --tls-cert and --tls-key, or a TLS proxy")
	}
	s.onClose(func() error { return forgetAddress(s.dir) })
	if err := announceAddress(s.dir, running.local.String()); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return running, nil
}

func folderInUse(dir string) error {
	holder := "another Headwater process"
	if address, _ := readAddress(dir); address != "" {
		holder = "the Headwater server at " + address
	}
	return fmt.Errorf("the data folder %s is in use by %s; stop it, or choose another folder with --data", dir, holder)
}

func (s *service) serve(sockets listeners, publicURL *url.URL) *runningServer {
	running := &runningServer{service: s, local: localURL("http", sockets.plain), failed: make(chan error, 2)}
	switch running.public = running.local; {
	case publicURL != nil:
		running.public = *publicURL
	case sockets.secure != nil:
		running.public = localURL("https", sockets.secure)
	}

	requests, endRequests := context.WithCancel(context.Background())
	running.http = &http.Server{
		Handler: server.New(server.Config{
			Services: &s.Services, Console: web.Handler(), PublicURL: publicURL, Metrics: s.metrics, MaxUpload: int64(s.settings.maxUpload),
		}),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelInfo),
		BaseContext:       func(net.Listener) context.Context { return requests },
	}
	for _, socket := range []net.Listener{sockets.plain, sockets.secure} {
		if socket != nil {
			go func() { running.failed <- running.http.Serve(socket) }()
		}
	}
	s.address = running.local.String()
	close(s.listening)
	s.onClose(func() error {
		// Waits and subscriptions would otherwise use up the whole grace.
		endRequests()
		ctx, stop := context.WithTimeout(context.Background(), shutdownGrace)
		defer stop()
		if running.http.Shutdown(ctx) != nil {
			return running.http.Close()
		}
		return nil
	})
	return running
}

func parsePublicURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || len(parsed.Path) > 1 {
		return nil, fmt.Errorf("--public-url %q must be a scheme and a host, such as https://headwater.example", text)
	}
	return &url.URL{Scheme: parsed.Scheme, Host: parsed.Host}, nil
}

func localURL(scheme string, socket net.Listener) url.URL {
	address := socket.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(address.Port))}
}

func (r *runningServer) serveUntilDone(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "Headwater %s is serving %s at %s\nSign in: %s\n",
		version, r.dir, r.public.String(), server.SignInLink(r.public, r.Credentials))
	slog.Info("serving", "version", version, "data", r.dir, "url", r.public.String())
	select {
	case <-ctx.Done():
		r.finishWork()
		return nil
	case err := <-r.failed:
		return err
	}
}
