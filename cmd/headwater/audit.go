package main

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"headwater/cmd/headwater/internal/api"
	"headwater/lineage/report"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "List who changed what, newest first", Args: cobra.NoArgs,
		Long: "An admin of the server sees every entry, and an admin of projects sees theirs.",
	}
	f := cmd.Flags()
	user := f.String("user", "", "only what this user did")
	project := f.String("project", "", "only in this project")
	action := f.String("action", "", "only this action, such as deployWorkflow or 'DROP TABLE'")
	jobID := f.String("job", "", "only what the job with this `id` did")
	text := f.String("text", "", "only with this in the target or the detail")
	refused := f.Bool("refused", false, "only what was refused")
	from := f.String("from", "", "only from this `time` on")
	to := f.String("to", "", "only before this `time`")
	limit := f.Uint("limit", 100, "the most entries; 0 is all")
	return clientCommand(needsFolder(cmd), func(ctx context.Context, c *client, _ []string) error {
		zone, err := c.zone()
		if err != nil {
			return err
		}
		start, startErr := report.ParseTime(*from, zone)
		end, endErr := report.ParseTime(*to, zone)
		if err := cmp.Or(startErr, endErr); err != nil {
			return err
		}
		filter := api.AuditFilter{
			User: optional(*user), Project: optional(*project), Action: optional(*action), JobId: optional(*jobID), Text: optional(*text),
			From: optional(start), To: optional(end),
		}
		if *refused {
			filter.Outcome = new(api.AuditOutcomeRefused)
		}
		entries, err := c.auditEntries(ctx, filter, cmp.Or(int(*limit), math.MaxInt))
		if err != nil {
			return err
		}
		var rows [][]string
		for _, e := range entries {
			detail := strings.TrimSpace(e.Detail + " " + e.Error)
			if c.format == formatTable {
				detail = excerpt(detail, 70)
			}
			rows = append(rows, []string{clockTime(&e.Time, zone), e.User, e.Action, e.Project, e.Target, strings.ToLower(string(e.Outcome)), detail})
		}
		return c.print(entries, []string{"time", "user", "action", "project", "target", "outcome", "detail"}, rows)
	})
}

func (c *client) auditEntries(ctx context.Context, filter api.AuditFilter, limit int) ([]api.AuditSummary, error) {
	const pageSize = 10_000
	entries := []api.AuditSummary{}
	for after := (*string)(nil); ; {
		answer, err := api.AuditLog(ctx, c, filter, min(limit-len(entries), pageSize), after)
		if err != nil {
			return nil, err
		}
		entries, after = append(entries, answer.AuditLog.Nodes...), answer.AuditLog.PageInfo.EndCursor
		if !answer.AuditLog.PageInfo.HasNextPage {
			return entries, nil
		}
		if len(entries) >= limit {
			c.notef("There are older entries; raise --limit to see them.")
			return entries, nil
		}
	}
}
