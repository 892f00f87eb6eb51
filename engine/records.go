package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"headwater/engine/job"
	"headwater/internal/access"
	"headwater/internal/store"
)

const (
	jobPrefix        = "j/j/" // + id: job.Job as JSON
	specPrefix       = "j/s/" // + id: job.Spec as JSON
	logPrefix        = "j/l/" // + id + "/" + commit number: the text added in that commit
	unfinishedPrefix = "j/u/" // + id: nothing
	keyPrefix        = "j/k/" // + digest of owner and idempotency key: id
)

// newID starts with the time, as MaxCompute's ids do, so that ids from two servers do not meet in one history.
func newID(tx *store.Tx) string {
	stamp := strings.Replace(tx.Time().UTC().Format("20060102150405.000"), ".", "", 1)
	return fmt.Sprintf("%sj%06s", stamp, strconv.FormatUint(tx.Number(), 36))
}

func idempotencyRecord(owner access.Principal, key string) []byte {
	digest := sha256.Sum256([]byte(owner.Name + owner.ID + "\x00" + key))
	return append([]byte(keyPrefix), digest[:]...)
}

func writeJob(tx *store.Tx, j job.Job) error {
	if j.Status.Ended() {
		if err := tx.Delete([]byte(unfinishedPrefix + j.ID)); err != nil {
			return err
		}
	}
	return writeJSON(tx, jobPrefix+j.ID, j)
}

func appendLog(tx *store.Tx, id, text string) error {
	if text == "" {
		return nil
	}
	return tx.Set(binary.BigEndian.AppendUint64([]byte(logPrefix+id+"/"), tx.Number()), []byte(text))
}

func readJob(r store.Reader, id string) (job.Job, error) {
	return readJSON[job.Job](r, jobPrefix+id)
}

func readSpec(r store.Reader, id string) (job.Spec, error) {
	return readJSON[job.Spec](r, specPrefix+id)
}

func readJobByKey(r store.Reader, owner access.Principal, idempotencyKey string) (job.Job, error) {
	id, err := r.Get(idempotencyRecord(owner, idempotencyKey))
	if err != nil {
		return job.Job{}, err
	}
	return readJob(r, string(id))
}

func readLog(r store.Reader, id string) (string, error) {
	var log strings.Builder
	err := r.Scan(store.Range{Prefix: []byte(logPrefix + id + "/")}, func(_, text []byte) error {
		log.Write(text)
		return nil
	})
	return log.String(), err
}

func readUnfinished(r store.Reader) (jobs []job.Job, err error) {
	err = r.Scan(store.Range{Prefix: []byte(unfinishedPrefix), KeysOnly: true}, func(key, _ []byte) error {
		j, err := readJob(r, string(key[len(unfinishedPrefix):]))
		jobs = append(jobs, j)
		return err
	})
	return jobs, err
}

func writeJSON(tx *store.Tx, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Set([]byte(key), encoded)
}

func readJSON[T any](r store.Reader, key string) (value T, err error) {
	encoded, err := r.Get([]byte(key))
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(encoded, &value)
	return value, err
}
