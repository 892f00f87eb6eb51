// Package audit keeps the log of who changed what, and when.
//
// An entry is stored in the commit of the change that it describes, so that no crash parts them.
package audit

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"headwater/internal/record"
	"headwater/internal/secret"
	"headwater/internal/store"
)

const (
	entryPrefix = "u/e/" // + time + id: the other fields
	lastIDKey   = "u/n"

	maxFieldBytes = 1000
)

// Outcome is how an attempt ended. Like Channel, its values are GraphQL's.
type Outcome string

// The outcomes.
const (
	Accepted Outcome = "ACCEPTED"
	// Failed is an error after a part of the change had been stored.
	Failed  Outcome = "FAILED"
	Refused Outcome = "REFUSED"
)

// Channel is the way by which a change came in.
type Channel string

// The channels.
const (
	GraphQL    Channel = "GRAPHQL"
	HTTP       Channel = "HTTP"
	MaxCompute Channel = "MAXCOMPUTE"
	Job        Channel = "JOB"
	Schedule   Channel = "SCHEDULE"
	Server     Channel = "SERVER"
)

// Entry is one line of the log. Fields that do not apply are empty.
type Entry struct {
	// ID counts from 1, without gaps.
	ID      uint64
	Time    time.Time
	User    string
	Action  string
	Project string
	Target  string
	Detail  string
	// Outcome is Accepted when left empty.
	Outcome Outcome
	Error   string
	Channel Channel
	// Address is the host from which the request came.
	Address string
	JobID   string
}

// fields are in the order in which they are stored. A new one goes last.
func (e *Entry) fields() [10]*string {
	return [...]*string{
		&e.User, &e.Action, &e.Project, &e.Target, &e.Detail, (*string)(&e.Outcome), &e.Error, (*string)(&e.Channel), &e.Address, &e.JobID,
	}
}

// Add stores an entry as part of tx, and gives it its id and time.
func Add(tx *store.Tx, e *Entry) error {
	e.ID, e.Time = 1, tx.Time()
	if last, err := tx.Get([]byte(lastIDKey)); err == nil {
		e.ID += binary.BigEndian.Uint64(last)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return errors.Join(tx.Set([]byte(lastIDKey), binary.BigEndian.AppendUint64(nil, e.ID)), put(tx, *e))
}

func put(tx *store.Tx, e Entry) error {
	if e.Outcome == "" {
		e.Outcome = Accepted
	}
	e.Project = strings.ToLower(e.Project)
	var w record.Writer
	for _, field := range e.fields() {
		w.Text(shorten(secret.Blank("", *field)))
	}
	return tx.Set(entryKey(e.Time, e.ID), w)
}

func shorten(text string) string {
	if len(text) > maxFieldBytes {
		text = text[:maxFieldBytes] + "..."
	}
	return strings.ToValidUTF8(text, "")
}

func entryKey(at time.Time, id uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte(entryPrefix), uint64(max(at.UnixMicro(), 0))), id)
}

func (e *Entry) decode(key, value []byte) error {
	key = key[len(entryPrefix):]
	e.Time, e.ID = time.UnixMicro(int64(binary.BigEndian.Uint64(key))), binary.BigEndian.Uint64(key[8:])
	r := record.NewReader(value)
	for _, field := range e.fields() {
		*field = r.Text()
	}
	return r.Err()
}
