package datasource

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headwater/internal/access"
	"headwater/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestASecretIsWriteOnly(t *testing.T) {
	ctx, dir := access.With(t.Context(), access.Admin), t.TempDir()
	s := must(store.Open(filepath.Join(dir, "metadata"), time.Now))
	defer s.Close()
	r := must(Open(s, dir))
	refused := func(err error, cause string) {
		t.Helper()
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "hush") {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	shop := Source{Name: "Shop", Environment: Production, Kind: MySQL, Address: "DB.example", Database: "shop", User: "reader"}
	must(r.Put(ctx, shop, new("hush")))
	shop.Database = "other"
	must(r.Put(ctx, shop, nil))
	login := must(must(Open(s, dir)).Login("SHOP", Production))
	if login.Secret != "hush" || login.Address != "db.example:3306" || login.Database != "other" {
		t.Errorf("the login is %+v", login)
	}

	shop.Address = "elsewhere.example"
	_, err := r.Put(ctx, shop, nil)
	refused(err, "give the secret again")
	if inline := must(r.Inline(Login{Source: shop}, "")); inline.Secret != "" {
		t.Error("another address got the secret")
	}
	_, err = must(Open(s, t.TempDir())).Login("shop", Production)
	refused(err, "sealed with another secret-key")

	for cause, source := range map[string]Source{
		"a host and a port":        {Kind: MySQL, Address: "reader:hush@db.example", Database: "d"},
		"without a key":            {Kind: S3, Address: "https://key:hush@s3.example", Bucket: "logs"},
		"the name of a bucket":     {Kind: S3, Address: "s3.example", Bucket: "oss://logs"},
		"does not have":            {Kind: MySQL, Address: "db.example", Database: "d", Bucket: "logs"},
		"the absolute path":        {Kind: Folder, Address: "."},
		"overlaps the data folder": {Kind: Folder, Address: filepath.Dir(dir)},
	} {
		source.Name = "new"
		_, err := r.Put(ctx, source, new("hush"))
		refused(err, cause)
	}

	guest := access.With(ctx, access.Principal{Name: "admin", ReadOnly: true})
	_, putErr := r.Put(guest, shop, new(""))
	if listed := must(r.List(guest)); len(listed) > 0 {
		t.Errorf("a signed link sees %v", listed)
	}
	for _, err := range []error{putErr, r.Remove(guest, "shop", Production)} {
		if !errors.Is(err, access.ErrDenied) {
			t.Errorf("a signed link got %v", err)
		}
	}
	must(0, r.Remove(ctx, "shop", Production))
	refused(r.Remove(ctx, "shop", Production), "there is no data source")
}
