package parameter

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func evaluate(expression, scheduled string) (string, error) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	t, _ := time.ParseInLocation("2006-01-02 15:04", scheduled, zone)
	return Evaluate(expression, Run{Scheduled: t, WorkflowID: "1", NodeID: "2", InstanceID: "3"})
}

func TestValues(t *testing.T) {
	for _, c := range [][3]string{
		{"$bizdate $cyctime $gmtdate", "2028-03-01 07:45", "20280229 20280301074500 20280301"},
		{"$bizmonth", "2025-07-01 00:00", "202506"},
		{"$bizmonth", "2025-07-31 00:00", "202506"},
		{"$jobid/$nodeid/$taskid", "2025-07-01 00:00", "1/2/3"},
		{"${bdp.system.bizdate} ${bdp.system.cyctime}", "2025-07-01 00:10", "20250630 20250701001000"},
		{"${yyyy-mm-dd-29}", "2025-07-01 00:00", "2025-06-01"},
		{"${yyyymmdd+7*2}", "2025-07-01 00:00", "20250714"},
		{"${yyyymm-1}01", "2025-04-01 00:00", "20250201"},
		{"${yy+1} ${mm-2} ${dd-1}", "2025-01-01 00:00", "25 10 30"},
		{"$[yyyymmdd-1/24] $[hh24-1/24] $[yyyy-1/24]", "2025-01-01 00:00", "20241231 23 2024"},
		{"$[yyyy-mm-dd hh24:mi:ss-15/24/60]", "2025-01-01 00:10", "2024-12-31 23:55:00"},
		{"$[hh24mi-0.0416667]", "2025-01-01 05:00", "0400"},
		{"$[hh] $[hh12+0.5]", "2025-01-01 00:00", "12 12"},
		{"$[add_months(yyyymmdd,-1)]", "2025-03-31 00:00", "20250228"},
		{"$[add_months(yyyymmdd-1,-1)]", "2024-03-01 00:00", "20240129"},
		{"$[add_months(yyyymmdd,1)]", "2025-04-30 00:00", "20250530"},
		{"$[add_months(yyyymmddhh24mi,-12*2)-30/24/60]", "2028-02-29 00:00", "202602272330"},
		{"$[ YYYYMMDD - 1 ]", "2025-01-01 00:00", "20241231"},
		{"$[yyyymmddhh24-1]", "2025-03-30 12:00", "2025032912"}, // the clocks jumped in between
		{"$$[0].a $$bizdate $$$gmtdate", "2025-01-01 00:00", "$[0].a $bizdate $20250101"},
		{"dt=2025 costs 5$", "2025-01-01 00:00", "dt=2025 costs 5$"},
	} {
		if got, err := evaluate(c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%s at %s is %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestMistakes(t *testing.T) {
	for expression, cause := range map[string]string{
		"${hh24}":                     "no time of day",
		"${yyyymmdd-1/24}":            "not a whole number",
		"$[yyyymmdd-1":                "closing ]",
		"$[yyyymmdd-1/0]":             "divides by zero",
		"$[yyyymmdd-99999999999999]":  "outside the years",
		"${yyyy+8000}":                "outside the years",
		"$[hi24mmss]":                 "no part of a date format",
		"$[]":                         "format is missing",
		"$[add_months(yyyymmdd)]":     "add_months(FORMAT,MONTHS)",
		"$[add_months(yyyymmdd,one)]": "is no offset",
		"$bizdat":                     "did you mean bizdate",
	} {
		if _, err := evaluate(expression, "2025-01-01 00:00"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", expression, err, cause)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, expression := range []string{
		"$bizdate/$$", "${yyyy-mm-dd-7*2}", "$[hh24:mi:ss-15/24/60]", "$[add_months(yyyymmdd-1,-12)+0.5]", "${bdp.system.cyctime}",
	} {
		f.Add(expression, int16(-1))
	}
	f.Fuzz(func(t *testing.T, expression string, shift int16) {
		const scheduled = "2024-02-29 23:30"
		if got, err := evaluate(strings.ReplaceAll(expression, "$", "$$"), scheduled); got != expression || err != nil {
			t.Fatalf("with its dollars doubled it is %q, %v", got, err)
		}
		Doubt(expression)
		value, err := evaluate(expression, scheduled)
		if err != nil {
			return
		}
		want := value + " " + time.Date(2024, 2, 29, 23+int(shift), 30, 0, 0, time.UTC).Format("2006010215")
		if got, err := evaluate(fmt.Sprintf("%s $[yyyymmddhh24%+03d/24]", expression, shift), scheduled); got != want || err != nil {
			t.Fatalf("before another expression it gives %q, %v; want %q", got, err, want)
		}
	})
}
