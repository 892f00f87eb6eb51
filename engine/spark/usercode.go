package spark

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"headwater/sql/builtin"
	"headwater/sql/plan"
	"headwater/sql/sqlgen"
)

const chunkBytes = 1 << 20

// UserCode is the Java, Python and commands of one statement.
type UserCode interface {
	// Jar returns what executors need to run the calls that have been rendered, and the transforms.
	Jar(transforms []*plan.Transform) ([]byte, error)
}

// executeWithCode runs a command in a session of its own, which keeps the jar from every other query.
func (s *Statement) executeWithCode(ctx context.Context, query sqlgen.SparkSelect, command object) (proto.Message, error) {
	jar, err := s.code.Jar(query.Transforms)
	if err != nil {
		return nil, err
	}
	c, session := s.cluster, uuid.NewString()
	instance, err := c.configure(ctx, session)
	if err != nil {
		return nil, c.diagnose(ctx, session, err, false)
	}
	defer c.release(session)
	if _, err := c.call(ctx, session, "AddArtifacts", uploadRequests("jars/"+query.Jar, jar)...); err != nil {
		return nil, c.diagnose(ctx, session, err, true)
	}
	function := object{"functionName": builtin.CallUserCode, "javaUdf": object{"className": "headwater.Scalar", "outputType": object{"string": object{}}}}
	if _, err := c.execute(ctx, session, instance, object{"registerFunction": function}); err != nil {
		return nil, err
	}
	return c.execute(ctx, session, instance, command)
}

// uploadRequests makes at least two chunks, since Spark ends a file only on a chunk that follows the first.
func uploadRequests(name string, content []byte) (requests []object) {
	for chunk := range slices.Chunk(content, min(chunkBytes, len(content)/2)) {
		requests = append(requests, object{"chunk": object{"data": chunk, "crc": crc32.ChecksumIEEE(chunk)}})
	}
	requests[0] = object{"beginChunk": object{"name": name, "totalBytes": len(content), "numChunks": len(requests), "initialChunk": requests[0]["chunk"]}}
	return requests
}
