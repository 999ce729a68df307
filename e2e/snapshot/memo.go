package snapshot

import (
	"crypto/sha256"
	"sync"
)

// memo holds what texts were parsed into, without the texts. Several goroutines may use it.
type memo[T any] struct {
	mutex sync.Mutex
	known map[[sha256.Size]byte]T
}

// get calls parse unless it has succeeded for the same texts before.
func (m *memo[T]) get(parse func() (T, error), texts ...[]byte) (T, error) {
	hash := sha256.New()
	for _, text := range texts {
		hash.Write(text)
	}
	key := [sha256.Size]byte(hash.Sum(nil))

	m.mutex.Lock()
	value, known := m.known[key]
	m.mutex.Unlock()
	if known {
		return value, nil
	}
	value, err := parse()
	if err != nil {
		return value, err
	}

	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.known == nil {
		m.known = map[[sha256.Size]byte]T{}
	}
	m.known[key] = value
	return value, nil
}
