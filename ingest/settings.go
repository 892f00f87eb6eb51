package ingest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"headwater/internal/secret"
	"headwater/tasks_history"
)

// ReadSettings takes the DataWorks node and business date from a task's settings, where columns did
// not give them, and blanks the credentials that scripts are known to pass along as settings.
func ReadSettings(task *tasks_history.Task) {
	if !strings.HasPrefix(task.Settings, "{") {
		return
	}
	var secrets []gjson.Result
	for key, value := range gjson.Parse(task.Settings).ForEach {
		switch name := strings.ToLower(key.Str); name {
		case "skynet_id":
			task.NodeID = cmp.Or(task.NodeID, value.String())
		case "skynet_nodename":
			task.NodeName = cmp.Or(task.NodeName, value.String())
		case "skynet_bizdate":
			if day := strings.ReplaceAll(value.String(), "-", ""); len(day) >= len("yyyymmdd") {
				task.BizDate = cmp.Or(task.BizDate, day[:len("yyyymmdd")])
			}
		default:
			if safe := secret.Blank(name, value.Str); value.Type == gjson.String && safe != value.Str {
				value.Str = safe
				secrets = append(secrets, value)
			}
		}
	}
	for _, found := range slices.Backward(secrets) {
		safe, _ := json.Marshal(found.Str) // text always encodes
		task.Settings = task.Settings[:found.Index] + string(safe) + task.Settings[found.Index+len(found.Raw):]
	}
}
