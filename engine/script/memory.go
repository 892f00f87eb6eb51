package script

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"headwater/sql/diag"
)

const memoryInterval = 200 * time.Millisecond

// watchMemory measures what is resident. A limit on address space would refuse a JVM its start, and
// would not add up the processes of a pipeline.
func (p *Process) watchMemory() {
	if p.limits.Memory == 0 {
		return
	}
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
			if residentBytes(p.group) > p.limits.Memory {
				p.Stop(OutOfMemory(p.name, p.limits.Memory))
			}
		}
	}
}

// OutOfMemory is the error of a child that passed its limit on memory.
func OutOfMemory(name string, limit int64) error {
	return diag.Errorf(CodeMemory, diag.Pos{}, "%s was stopped for exceeding its memory limit of %s", name, humanize.IBytes(uint64(limit))).
		Suggest("hold less in memory, or raise the server's --code-memory")
}

func residentBytes(group int) (total int64) {
	for pid := range members(group) {
		// A process that has just ended counts as nothing.
		var size, resident int64
		statm, _ := os.ReadFile("/proc/" + pid + "/statm")
		_, _ = fmt.Sscan(string(statm), &size, &resident)
		total += resident * int64(os.Getpagesize())
	}
	return total
}

// members returns the ids of a group's processes and their descendants. In a sandbox those are all
// that it holds, as its first process adopts the orphans.
func members(group int) map[string]bool {
	found := map[string]bool{}
	var add func(pid string)
	add = func(pid string) {
		if found[pid] {
			return
		}
		found[pid] = true
		threads, _ := os.ReadDir("/proc/" + pid + "/task")
		for _, thread := range threads {
			children, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
			for child := range strings.FieldsSeq(string(children)) {
				add(child)
			}
		}
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if its, _ := syscall.Getpgid(pid); its == group {
				add(entry.Name())
			}
		}
	}
	return found
}
