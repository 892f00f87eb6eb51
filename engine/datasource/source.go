// Package datasource keeps the outside servers and folders that syncs name, and their secrets.
package datasource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"headwater/internal/access"
	"headwater/internal/objectstore"
)

// Kind is what a data source is. The values are GraphQL's.
type Kind string

// The kinds.
const (
	MySQL  Kind = "MYSQL"
	S3     Kind = "S3"
	Folder Kind = "FOLDER"
)

// Environment tells a name's two definitions apart. The values are GraphQL's.
type Environment string

// The environments.
const (
	Production  Environment = "PRODUCTION"
	Development Environment = "DEVELOPMENT"
)

// EnvironmentOf returns the environment of a project's jobs.
func EnvironmentOf(project string) Environment {
	if strings.HasSuffix(project, "_dev") {
		return Development
	}
	return Production
}

// The ways to protect a connection to MySQL.
const (
	TLSOff       = "off"
	TLSPreferred = "preferred"
	TLSRequired  = "required"
	TLSVerified  = "verified"
)

var namePattern = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

// Source is a data source without its secret. Its JSON is a stored format.
type Source struct {
	Name        string      `json:"name"`
	Environment Environment `json:"environment"`
	Kind        Kind        `json:"kind"`
	// Address is MySQL's host:port, the endpoint of S3, or a folder's absolute path.
	Address  string `json:"address"`
	Database string `json:"database,omitempty"`
	Bucket   string `json:"bucket,omitempty"`
	Region   string `json:"region,omitempty"`
	// User is MySQL's user, or the id of an access key.
	User       string    `json:"user,omitempty"`
	TLS        string    `json:"tls,omitempty"`
	HasSecret  bool      `json:"hasSecret,omitempty"`
	UpdateTime time.Time `json:"updateTime"`
	// Projects are those whose developers may use it. A developer of all projects always may.
	Projects []string `json:"projects,omitempty"`
}

func (s Source) isOpenTo(project string) bool {
	return slices.Contains(s.Projects, strings.TrimSuffix(project, access.DevelopmentSuffix))
}

// CheckUse says whether the caller may use the source from a project. One that a definition spells
// out has no name. It can reach any address from the server, so it needs the right to run code.
func (s Source) CheckUse(ctx context.Context, project string) error {
	switch {
	case s.Name == "":
		if err := access.Check(ctx, access.RunCode, project); err != nil {
			return fmt.Errorf("a sync that spells out its server can reach any address, so use a data source: %w", err)
		}
	case !s.isOpenTo(project) && access.Check(ctx, access.Write, "") != nil:
		return fmt.Errorf("%w: the data source %s is not open to project %s; an admin can set it with --project", access.ErrDenied, s.Name, project)
	}
	return nil
}

// Login is a Source with its secret. It is for connecting, and must not be printed.
type Login struct {
	Source
	Secret string
}

// normalize checks a source and completes it. No error repeats the address, which may hold a secret by mistake.
func (s *Source) normalize() error {
	var stray bool
	switch s.Kind {
	case MySQL:
		stray = s.Bucket+s.Region != ""
		if err := s.normalizeMySQL(); err != nil {
			return err
		}
	case S3:
		stray = s.Database+s.TLS != ""
		endpoint, err := objectstore.ParseEndpoint(s.Address)
		if err != nil {
			return err
		}
		if s.Address = endpoint.String(); s3utils.CheckValidBucketName(s.Bucket) != nil {
			return errors.New("give the name of a bucket, without a scheme or a slash")
		}
	default:
		stray = s.Database+s.Bucket+s.Region+s.User+s.TLS != ""
		if info, err := os.Stat(s.Address); !filepath.IsAbs(s.Address) || err != nil || !info.IsDir() {
			return errors.New("the address must be the absolute path of a folder that exists on the server's machine")
		}
		s.Address = filepath.Clean(s.Address)
	}
	if stray {
		return fmt.Errorf("a setting was given that a %s data source does not have", s.Kind)
	}
	return nil
}

func (s *Source) normalizeMySQL() error {
	host, port, err := net.SplitHostPort(s.Address)
	if err != nil {
		host, port = strings.Trim(s.Address, "[]"), "3306"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@?= ") {
		return errors.New("the address must be a host and a port, such as db.example:3306")
	}
	s.Address, s.TLS = net.JoinHostPort(strings.ToLower(host), port), cmp.Or(strings.ToLower(s.TLS), TLSPreferred)
	if !slices.Contains([]string{TLSOff, TLSPreferred, TLSRequired, TLSVerified}, s.TLS) {
		return errors.New("tls must be off, preferred, required or verified")
	}
	if s.Database == "" {
		return errors.New("a MySQL data source needs a database")
	}
	return nil
}
