package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"

	"muster/internal/platform/fault"
)

// Keyring encrypts with its first key and decrypts with any, so that keys can be rotated.
type Keyring struct {
	current string                 // the ID of the key that encrypts; an ID is the start of a key's SHA-256
	ciphers map[string]cipher.AEAD // by key ID
}

// NewKey returns a random key, as a line of a key file.
func NewKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// ReadKeyring reads a key file: one key a line, the current one first.
func ReadKeyring(path string) (*Keyring, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the encryption keys: %w; check database.key_file", err)
	}
	ring, err := ParseKeyring(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; `muster key new` prints one", path, err)
	}
	return ring, nil
}

// ParseKeyring reads the text of a key file.
func ParseKeyring(text string) (*Keyring, error) {
	ring := &Keyring{ciphers: map[string]cipher.AEAD{}}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		key, err := base64.StdEncoding.DecodeString(line)
		if err != nil || len(key) != 32 {
			return nil, fmt.Errorf("line %d is not a key of 32 bytes in base64", i+1)
		}
		if err := ring.add(key); err != nil {
			return nil, err
		}
	}
	if ring.current == "" {
		return nil, errors.New("it holds no key")
	}
	return ring, nil
}

func (k *Keyring) add(key []byte) error {
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(key)
	id := hex.EncodeToString(sum[:4])
	if k.current == "" {
		k.current = id
	}
	k.ciphers[id], err = cipher.NewGCMWithRandomNonce(block)
	return err
}

// Prefix begins everything that the current key has sealed.
func (k *Keyring) Prefix() string { return k.current + ":" }

// Seal encrypts plain with AES-256-GCM, and names the key in the result.
func (k *Keyring) Seal(plain []byte) string {
	sealed := k.ciphers[k.current].Seal(nil, nil, plain, nil)
	return k.Prefix() + base64.StdEncoding.EncodeToString(sealed)
}

// Open reverses Seal.
func (k *Keyring) Open(sealed string) ([]byte, error) {
	id, encoded, _ := strings.Cut(sealed, ":")
	aead, ok := k.ciphers[id]
	if !ok {
		return nil, fault.Ours(fmt.Errorf("stored secrets are encrypted under key %s, which is not in database.key_file; put that key back", id))
	}
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		raw, err = aead.Open(nil, nil, raw, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("a stored secret is damaged: %w", err)
	}
	return raw, nil
}
