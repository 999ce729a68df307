// Package memory keeps what a scenario's tests must still know after a kill: what they changed, and
// what objects were before a hop. It is a file in the run's folder. A value that may hold a secret
// stays in the cluster, and the file only names it.
package memory

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	formatVersion = 1
	secretKey     = "value"
)

// Store is safe for concurrent use.
type Store struct {
	dir    string
	client apicall.Client
	// namespace gives the one for the Secrets, and makes it at the first call.
	namespace func(context.Context) (string, error)

	mutex sync.Mutex
	file  file
	// private holds the values that are not in the file.
	private map[string][]byte
}

type file struct {
	SchemaVersion int                             `json:"schemaVersion"`
	Values        map[string]json.RawMessage      `json:"values"`
	InSecrets     map[string]types.NamespacedName `json:"inSecrets"`
}

// Open reads what an earlier process of the run has left in dir, if anything.
func Open(dir string, client apicall.Client, namespace func(context.Context) (string, error)) (*Store, error) {
	s := &Store{dir: dir, client: client, namespace: namespace, private: map[string][]byte{}}
	s.file = file{SchemaVersion: formatVersion, Values: map[string]json.RawMessage{}, InSecrets: map[string]types.NamespacedName{}}
	data, err := os.ReadFile(s.path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &s.file) != nil || s.file.SchemaVersion != formatVersion || s.file.Values == nil || s.file.InSecrets == nil:
		return nil, usage.Errorf("%s: holds no state that this hopcheck can read; use the version that wrote it", s.path())
	}
	return s, nil
}

func (s *Store) path() string { return filepath.Join(s.dir, runfolder.TestMemory) }

// Put returns once a value that holds no secret is on disk.
func (s *Store) Put(key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.forget(key)
	s.file.Values[key] = data
	return s.write()
}

// PutPrivate is Put for a value that may hold a secret. If the cluster will not take it, only this process knows it.
func (s *Store) PutPrivate(ctx context.Context, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	place, refusal := s.createSecret(ctx, data)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.forget(key)
	s.private[key] = data
	if refusal == nil {
		s.file.InSecrets[key] = place
	}
	return s.write()
}

func (s *Store) forget(key string) {
	delete(s.private, key)
	delete(s.file.Values, key)
	delete(s.file.InSecrets, key)
}

func (s *Store) createSecret(ctx context.Context, data []byte) (types.NamespacedName, error) {
	namespace, err := s.namespace(ctx)
	if err != nil {
		return types.NamespacedName{}, err
	}
	place := types.NamespacedName{Namespace: namespace, Name: "memory-" + strings.ToLower(rand.Text()[:8])}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: place.Name}, Data: map[string][]byte{secretKey: data}}
	return place, s.client.Create(ctx, secret, namespace)
}

func (s *Store) write() error {
	data, err := json.Marshal(s.file)
	if err != nil {
		return err
	}
	return atomicfile.Write(s.dir, map[string][]byte{runfolder.TestMemory: data})
}

// Get fills in a value, and reports whether it is known.
func (s *Store) Get(ctx context.Context, key string, into any) (known bool, err error) {
	s.mutex.Lock()
	data := s.file.Values[key]
	if private, held := s.private[key]; held {
		data = private
	}
	place, inSecret := s.file.InSecrets[key]
	s.mutex.Unlock()

	if data == nil && inSecret {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: place.Name}}
		if _, err := s.client.Get(ctx, secret, place.Namespace); err != nil {
			return false, fmt.Errorf("read Secret %s: %w", place, err)
		}
		data = secret.Data[secretKey]
	}
	if data == nil {
		return false, nil
	}
	// Unlike the standard library's, this decoder keeps whole numbers whole, as they are in objects from the cluster.
	return true, kubejson.Unmarshal(data, into)
}

// Remove deletes the file. The Secrets go with their namespace.
func (s *Store) Remove() error { return os.RemoveAll(s.path()) }
