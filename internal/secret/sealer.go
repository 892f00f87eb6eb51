// Package secret keeps passwords and keys out of what is stored and shown: it encrypts those that
// are needed again, and masks the rest.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const keyBytes = 32

// Sealer encrypts secrets with a key that is kept outside the store, so that a copy of the
// metadata reveals none.
type Sealer struct{ cipher cipher.AEAD }

// Open reads the key from a data folder, or makes it.
func Open(dataDir string) (*Sealer, error) {
	path := filepath.Join(dataDir, "secret-key")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = make([]byte, keyBytes)
		rand.Read(key)
		err = writeDurably(path, key)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: restore it, or delete it, and then set the secrets of data sources and make access keys again", path)
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{sealer}, err
}

func writeDurably(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Seal encrypts a secret.
func (s *Sealer) Seal(secret []byte) []byte { return s.cipher.Seal(nil, nil, secret, nil) }

// Unseal is the reverse of Seal.
func (s *Sealer) Unseal(sealed []byte) ([]byte, error) {
	secret, err := s.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errors.New("its secret was sealed with another secret-key than the data folder has: restore that file, or give the secret again")
	}
	return secret, nil
}
