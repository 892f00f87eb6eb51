package script_test

import (
	"regexp"
	"strings"
	"testing"

	"headwater/engine/job"
	"headwater/engine/sqltest"
)

var timeStamps = regexp.MustCompile(`(?m)^\S+ `)

func TestShellJobs(t *testing.T) {
	t.Setenv("HEADWATER_TOKEN", "secret")
	stack := sqltest.Open(t)
	stack.AddResource("words.txt", []byte("from a resource\n"))
	const odd = `it's "$(echo run)"; echo \ too`
	parameters := map[string]string{"day": "20240301", "odd": odd, "a.b": "dotted"}
	for code, want := range map[string]string{
		`echo ${day} $day "${a.b}" '${day}' "$1" ${2}`: "20240301 20240301 dotted 20240301 one two three",
		`echo ${odd}`:                                              odd,
		`x=${odd}; echo "<$x>"`:                                    "<" + odd + ">",
		`echo '<${odd}> ${other} $day'`:                            "<" + odd + "> ${other} $day",
		`echo $'${day}\x41'`:                                       "20240301A",
		"cat <<\"END-X\"\n${day} $x\nEND-X":                        "20240301 $x",
		"cat <<END\n'${odd}'\nEND":                                 "'" + odd + "'",
		"cat <<'END' | cat\n${odd} $HOME `x` \\n\nEND\necho on":    odd + " $HOME `x` \\n\non",
		"cat <<-'END'\n\t$x\n\t${day}\n\tEND":                      "$x\n20240301",
		"\uFEFFif true; then\r\n  echo saved on Windows\r\nfi\r\n": "saved on Windows",
		`echo "[$HEADWATER_TOKEN]" $(ls -A | wc -l)`:               "[] 0",
		"##@resource_reference{\"words.txt\"}\ncat words.txt":      "from a resource",
	} {
		j := stack.RunSpec(job.Spec{Kind: job.Shell, Code: code, Parameters: parameters, Arguments: []string{"one two", "three"}})
		log, err := stack.Queue.Log(stack.Context, j)
		if err != nil || j.Status != job.Succeeded || !strings.Contains("\n"+timeStamps.ReplaceAllString(log, ""), "\n"+want+"\n") {
			t.Errorf("%s\nwant %s, got %v:\n%s", code, want, err, log)
		}
	}
	failure := stack.RunSpec(job.Spec{Kind: job.Shell, Code: "echo why >&2; exit 3"}).Err()
	if failure == nil || !strings.Contains(failure.Message, "exited with code 3") || !strings.Contains(failure.Message, "why") {
		t.Errorf("got %v", failure)
	}
}
