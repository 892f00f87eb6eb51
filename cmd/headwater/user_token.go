package main

import (
	"context"
	"strings"
	"time"

	"headwater/cmd/headwater/internal/api"

	"github.com/spf13/cobra"
)

func newTokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create [NAME]", Short: "Make a token for a user, or for yourself, and show it once", Args: cobra.MaximumNArgs(1)}
	description := cmd.Flags().String("description", "", "what the token is for")
	days := cmd.Flags().Uint16("days", 0, "how many `days` it lasts; 0 is until it is revoked")
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		var expires *time.Time
		if *days > 0 {
			expires = new(time.Now().AddDate(0, 0, int(*days)).Truncate(time.Second))
		}
		return c.issueToken(ctx, strings.Join(args, ""), *description, expires)
	})
}

func (c *client) issueToken(ctx context.Context, user, description string, expires *time.Time) error {
	answer, err := api.CreateToken(ctx, c, optional(user), description, expires)
	if err != nil {
		return err
	}
	token := answer.CreateToken
	return c.print(token, []string{"user", "id", "token"}, [][]string{{token.User, token.Id, token.Secret}})
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens that you may revoke", Args: cobra.NoArgs}
	return clientCommand(cmd, func(ctx context.Context, c *client, _ []string) error {
		answer, err := api.ListTokens(ctx, c)
		if err != nil {
			return err
		}
		zone, err := c.zone()
		if err != nil {
			return err
		}
		var rows [][]string
		for _, u := range answer.Users {
			for _, t := range u.Tokens {
				rows = append(rows, []string{u.Name, t.Id, clockTime(&t.CreateTime, zone), clockTime(t.ExpireTime, zone), t.Description})
			}
		}
		return c.print(answer.Users, []string{"user", "id", "created", "expires", "description"}, rows)
	})
}

func newTokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "End a token at once, with the sessions and links made with it", Args: cobra.ExactArgs(1)}
	return clientCommand(cmd, func(ctx context.Context, c *client, args []string) error {
		answer, err := api.RevokeToken(ctx, c, args[0])
		if err != nil {
			return err
		}
		return c.print(answer.RevokeToken, []string{"revoked"}, [][]string{{answer.RevokeToken.Id}})
	})
}
