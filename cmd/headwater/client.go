package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/spf13/cobra"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"headwater/cmd/headwater/internal/api"
	"headwater/internal/store"
)

const (
	// folderWait is how long a command waits for another command to let go of the data folder.
	folderWait    = 10 * time.Second
	maxErrorBytes = 1 << 20
)

var errNoAnswer = errors.New("no answer from the server")

// client is a command's way to the API and to the terminal. It is the graphql.Client of package api.
type client struct {
	*printer
	base  string
	token string
	// embedded says that this process holds the data folder, so that jobs end with it.
	embedded bool
	// zone returns the server's time zone, in which commands read and print times.
	zone func() (*time.Location, error)
}

// clientCommand makes run the action of cmd, connected to a server, and gives cmd the --format flag.
func clientCommand(cmd *cobra.Command, run func(ctx context.Context, c *client, args []string) error) *cobra.Command {
	addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, disconnect, err := connect(cmd, newSettings())
		if err != nil {
			return err
		}
		return errors.Join(run(cmd.Context(), c, args), disconnect())
	}
	return cmd
}

// needsFolder has cmd refuse a data folder that is not there, as after a slip in --data, instead of making it.
func needsFolder(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return checkFolder(cmd) }
	return cmd
}

func checkFolder(cmd *cobra.Command) error {
	if _, err := os.Stat(filepath.Join(dataFolder(cmd), "metadata")); err != nil && namedServer(cmd) == nil {
		return fmt.Errorf("%s is no data folder of Headwater; name one with --data, or a server with HEADWATER_SERVER", dataFolder(cmd))
	}
	return nil
}

func newClient(cmd *cobra.Command, base, token string) *client {
	c := &client{printer: newPrinter(cmd), base: strings.TrimRight(base, "/"), token: token}
	c.zone = sync.OnceValues(func() (*time.Location, error) {
		answer, err := api.ServerTimeZone(cmd.Context(), c)
		if err != nil {
			return nil, err
		}
		return time.LoadLocation(answer.Server.TimeZone)
	})
	return c
}

// connect uses HEADWATER_SERVER, or else the server that holds the data folder, or else opens the folder.
func connect(cmd *cobra.Command, config *settings) (c *client, disconnect func() error, err error) {
	dir := dataFolder(cmd)
	if c := namedServer(cmd); c != nil {
		return c, func() error { return nil }, nil
	}
	for deadline := time.Now().Add(folderWait); time.Now().Before(deadline) && cmd.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		if c, disconnect, err = openFolder(cmd, dir, config); !errors.Is(err, store.ErrLocked) {
			return c, disconnect, err
		}
		if c, err := folderServer(cmd); c != nil || err != nil {
			return c, func() error { return nil }, err
		}
	}
	return nil, nil, fmt.Errorf("the data folder %s is in use by another command; run `headwater serve` to share it", dir)
}

// inspect is connect for a command that must find the data folder as it is, and not make a new one.
func inspect(cmd *cobra.Command) (c *client, disconnect func() error, err error) {
	if err := checkFolder(cmd); err != nil {
		return nil, nil, err
	}
	config := newSettings()
	config.inspecting = true
	return connect(cmd, config)
}

// namedServer returns nil unless HEADWATER_SERVER is set.
func namedServer(cmd *cobra.Command) *client {
	address := os.Getenv("HEADWATER_SERVER")
	if address == "" {
		return nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	// The folder's token is not sent to a server that may be another's.
	return newClient(cmd, address, strings.TrimSpace(os.Getenv("HEADWATER_TOKEN")))
}

// folderServer returns nil unless the data folder has the address of a server.
func folderServer(cmd *cobra.Command) (*client, error) {
	address, err := readAddress(dataFolder(cmd))
	if address == "" {
		return nil, err
	}
	token, err := readToken(dataFolder(cmd))
	return newClient(cmd, address, token), err
}

func openFolder(cmd *cobra.Command, dir string, config *settings) (*client, func() error, error) {
	config.engine.HoldQueued = true
	s, err := openService(dir, config)
	if err != nil {
		return nil, nil, err
	}
	sockets, err := listenLocally()
	if err != nil {
		return nil, nil, errors.Join(err, s.close())
	}
	c := newClient(cmd, s.serve(sockets, nil).local.String(), s.token)
	c.embedded = true
	return c, s.close, nil
}

// send calls a route. Any answer but a success is an error with the server's message; otherwise the
// caller closes the body. path is already escaped.
func (c *client) send(ctx context.Context, method, path string, query url.Values, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.token)
	if path == "/graphql" {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return nil, errors.New("interrupted")
		}
		return nil, fmt.Errorf("%w at %s: %w", errNoAnswer, c.base, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var answer graphql.Response
	if json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&answer) != nil || len(answer.Errors) == 0 {
		if response.StatusCode == http.StatusBadRequest && request.URL.Scheme == "http" {
			return nil, fmt.Errorf("the server at %s answered %s; if it has TLS, begin its address with https://", c.base, response.Status)
		}
		return nil, fmt.Errorf("the server at %s answered %s", c.base, response.Status)
	}
	return nil, plainError(answer.Errors)
}

// MakeRequest runs one GraphQL operation.
func (c *client) MakeRequest(ctx context.Context, operation *graphql.Request, answer *graphql.Response) error {
	body, err := json.Marshal(operation)
	if err != nil {
		return err
	}
	response, err := c.send(ctx, http.MethodPost, "/graphql", nil, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return fmt.Errorf("read the answer of the server at %s: %w", c.base, err)
	}
	return plainError(answer.Errors)
}

// plainError leaves out the places in the GraphQL text, which the user never saw.
func plainError(list gqlerror.List) error {
	if len(list) == 0 {
		return nil
	}
	return errors.New(list[0].Message)
}
