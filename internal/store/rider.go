package store

import "context"

type riderKey struct{}

// WithRider returns a context under which each change that writes is followed by rider, in the same
// commit. A rider's error fails the change. Like a change, it may be run more than once.
func WithRider(ctx context.Context, rider func(*Tx) error) context.Context {
	return context.WithValue(ctx, riderKey{}, rider)
}

func withRider(ctx context.Context, change func(*Tx) error) func(*Tx) error {
	rider, ok := ctx.Value(riderKey{}).(func(*Tx) error)
	if !ok {
		return change
	}
	return func(tx *Tx) error {
		if err := change(tx); err != nil || !tx.wrote {
			return err
		}
		return rider(tx)
	}
}
