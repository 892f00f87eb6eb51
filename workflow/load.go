package workflow

import (
	"maps"
)

// Load is how busy a Scheduler is.
type Load struct {
	// Unfinished counts instances by state, and Late those of them that have passed their deadline.
	Unfinished map[State]int
	Late       int
	// Ended counts, by state, the instances that have ended since Open.
	Ended map[State]int
}

// Load returns the present one.
func (s *Scheduler) Load() Load {
	s.mu.Lock()
	defer s.mu.Unlock()
	load := Load{Unfinished: map[State]int{}, Ended: maps.Clone(s.ended)}
	for _, l := range s.live {
		load.Unfinished[l.shownState()]++
		if l.Late {
			load.Late++
		}
	}
	return load
}
