package spark

import (
	"crypto/rand"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"headwater/sql/diag"
)

// counted makes Spark say in its answer how many rows a relation had.
func counted(relation object) object {
	count := object{"expressionString": object{"expression": "count(1) AS n"}}
	return object{"collectMetrics": object{"input": relation, "name": rand.Text(), "metrics": []object{count}}}
}

// checkComplete compares the files that Headwater sees with the count in Spark's answer. An executor that does not
// share the warehouse writes to its own disk, and Spark then reports success without those rows.
func checkComplete(files []File, answer proto.Message) error {
	var response struct {
		ObservedMetrics []struct {
			Values []struct {
				Long int64 `json:",string"`
			}
		}
	}
	if err := json.Unmarshal([]byte(protojson.Format(answer)), &response); err != nil {
		return err
	}
	var found int64
	for _, f := range files {
		found += f.Rows
	}
	// There is no count if Spark saw that the query is empty, or if its listeners lag.
	for _, metrics := range response.ObservedMetrics {
		if len(metrics.Values) == 1 && metrics.Values[0].Long != found {
			return errorf(diag.Internal, "Spark wrote %d rows, but the warehouse has only %d of them", metrics.Values[0].Long, found).
				Suggest("nothing was changed; see that the driver and every executor share the warehouse, at the same path")
		}
	}
	return nil
}
