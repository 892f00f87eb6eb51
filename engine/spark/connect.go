// Package spark runs plans on an Apache Spark cluster, through Spark Connect.
//
// Executors read and write the warehouse themselves. Each query writes a fresh folder, whose files mean
// nothing until the catalog refers to them, so a query that fails or is abandoned changes nothing.
package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"sync"
	"time"

	_ "github.com/apache/spark-connect-go/spark/client/base" // registers the protocol's messages
	"github.com/apache/spark-connect-go/spark/client/channel"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"headwater/engine/filestore"
	"headwater/sql/builtin"
)

const (
	service = "/spark.connect.SparkConnectService/"
	// patience is how long the driver may take over a request that computes nothing.
	patience = 2 * time.Minute
	// heartbeat is how often the driver is asked whether it is still there, while a query runs.
	heartbeat = 15 * time.Second
)

// Cluster is a Spark Connect server. It is safe for concurrent use.
type Cluster struct {
	channel  *channel.BaseBuilder
	conn     *grpc.ClientConn
	files    filestore.Store
	settings []object

	mu sync.Mutex
	// session serves all queries without users' code, so that executors keep what they have compiled.
	session string
}

// Open takes an address such as sc://host:15002, and connects when a query needs it.
func Open(address string, files filestore.Store) (*Cluster, error) {
	builder, err := channel.NewBuilder(address)
	if err != nil { // which may quote a token
		return nil, errors.New("write the address of a Spark Connect server, such as sc://spark.example.com:15002")
	}
	c := &Cluster{channel: builder, files: files, session: uuid.NewString()}
	settings := builtin.SparkSettings()
	maps.Copy(settings, files.HadoopSettings())
	maps.Copy(settings, map[string]string{
		"spark.sql.files.ignoreMissingFiles":              "false",
		"spark.sql.files.ignoreCorruptFiles":              "false",
		"spark.sql.parquet.writeLegacyFormat":             "false",
		"spark.sql.parquet.datetimeRebaseModeInRead":      "CORRECTED",
		"spark.sql.parquet.datetimeRebaseModeInWrite":     "CORRECTED",
		"spark.sql.execution.topKSortFallbackThreshold":   "1000000",
		"mapreduce.fileoutputcommitter.algorithm.version": "1", // the other would keep the files of a lost task
	})
	for key, value := range settings {
		c.settings = append(c.settings, object{"key": key, "value": value})
	}
	c.conn, err = builder.Build(context.Background())
	return c, err
}

// Close must follow the end of every query.
func (c *Cluster) Close() error {
	c.release(c.session)
	return c.conn.Close()
}

// String is the server's host and port, without any token.
func (c *Cluster) String() string {
	return net.JoinHostPort(c.channel.Host(), strconv.Itoa(c.channel.Port()))
}

// object is a message of the protocol, in its JSON form. The client library keeps its own types private, and
// has no call that interrupts a query, reads a list of files or uploads a jar.
type object = map[string]any

func newMessage(name string) proto.Message {
	messageType, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		panic(err) // the names are constants
	}
	return messageType.New().Interface()
}

// call sends requests to a method, and returns its answers merged into one.
func (c *Cluster) call(ctx context.Context, session, method string, requests ...object) (answer proto.Message, err error) {
	ctx, stop := context.WithCancel(metadata.NewOutgoingContext(ctx, metadata.New(c.channel.Headers())))
	defer stop()
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, service+method, grpc.MaxCallRecvMsgSize(128<<20))
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		request["sessionId"], request["userContext"], request["clientType"] = session, object{"userId": c.channel.User()}, "headwater"
		text, err := json.Marshal(request)
		message := newMessage(method + "Request")
		if err := errors.Join(err, protojson.Unmarshal(text, message)); err != nil {
			return nil, fmt.Errorf("write a request for Spark: %w", err)
		}
		if stream.SendMsg(message) != nil {
			break // the answer says why
		}
	}
	answer = newMessage(method + "Response")
	for err = stream.CloseSend(); err == nil; {
		next := newMessage(method + "Response")
		if err = stream.RecvMsg(next); err == nil {
			proto.Merge(answer, next)
		}
	}
	if errors.Is(err, io.EOF) {
		return answer, nil
	}
	return nil, err
}

// ask is call for a request that is answered at once.
func (c *Cluster) ask(ctx context.Context, session, method string, request object) (proto.Message, error) {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	return c.call(ctx, session, method, request)
}

// configure readies a session, and returns the driver's own name for it. It is done before each query,
// since a driver that has started again makes a session of the same id with its own settings.
func (c *Cluster) configure(ctx context.Context, session string) (instance string, err error) {
	if c.conn.GetState() == connectivity.TransientFailure {
		c.reconnect(ctx)
	}
	answer, err := c.ask(ctx, session, "Config", object{"operation": object{"set": object{"pairs": c.settings}}})
	if err != nil {
		return "", err
	}
	return answer.(interface{ GetServerSideSessionId() string }).GetServerSideSessionId(), nil
}

// reconnect tries the server at once, where gRPC would go on failing for up to two minutes after it is back.
func (c *Cluster) reconnect(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, time.Second)
	defer stop()
	c.conn.ResetConnectBackoff()
	c.conn.WaitForStateChange(ctx, connectivity.TransientFailure)
}

// sharedSession returns the shared session, configured. The driver closes one that has been idle.
func (c *Cluster) sharedSession(ctx context.Context) (session, instance string, err error) {
	c.mu.Lock()
	session = c.session
	c.mu.Unlock()
	if instance, err = c.configure(ctx, session); !sessionClosed(err) {
		return session, instance, err
	}
	session = uuid.NewString()
	c.mu.Lock()
	c.session = session
	c.mu.Unlock()
	instance, err = c.configure(ctx, session)
	return session, instance, err
}

// release frees what the driver holds for a session. Failing that, the driver does so when the session has been idle.
func (c *Cluster) release(session string) {
	if c.conn.GetState() == connectivity.Ready {
		ctx, stop := context.WithTimeout(context.Background(), 5*time.Second)
		defer stop()
		_, _ = c.call(ctx, session, "ReleaseSession", object{})
	}
}

// execute runs a command to its end. If ctx ends first, the command is stopped on the cluster.
func (c *Cluster) execute(ctx context.Context, session, instance string, command object) (proto.Message, error) {
	operation := uuid.NewString()
	watched, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	go c.watch(watched, session, lose)
	answer, err := c.call(watched, session, "ExecutePlan", object{
		"operationId": operation, "clientObservedServerSideSessionId": instance, "plan": object{"command": command},
	})
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		stopping, stop := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer stop()
		_, _ = c.call(stopping, session, "Interrupt", object{"interruptType": "INTERRUPT_TYPE_OPERATION_ID", "operationId": operation})
		return nil, context.Cause(ctx)
	case watched.Err() != nil:
		err = context.Cause(watched)
	}
	return nil, c.diagnose(ctx, session, err, true)
}

// watch finds out that the driver has gone without closing its connection, as when its machine loses power.
func (c *Cluster) watch(ctx context.Context, session string, lose context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			if _, err := c.ask(ctx, session, "AnalyzePlan", object{"sparkVersion": object{}}); unreachable(err) {
				lose(err)
			}
		}
	}
}
