// Package scratch gives tests folders that outlive a failure.
package scratch

import (
	"os"
	"testing"
)

// Dir is like t.TempDir, but a failing test keeps the folder, and says where it is.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "hopcheck-test-") //nolint:usetesting // t.TempDir would remove the files of a test that fails.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the test's files are kept in %s", dir)
		} else if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}
