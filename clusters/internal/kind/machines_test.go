package kind

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// scripts play the container engine, and the programs in a node image and on a node.
// Like containerd 2's, this ctr can exit 0 before it has written all, unless it is told --local.
func scripts() map[string]string {
	return map[string]string{
		"engine": `case "$*" in
*/kind/version) echo v1.33.1 ;;
*--entrypoint=bash*) shift 7; exec bash "$@" ;;
exec*import*) cat > "$NODE/imported"; grep -q end "$NODE/imported" || { echo "ctr: unexpected EOF"; exit 1; } ;;
esac`,
		"containerd": "",
		"timeout":    "",
		"kubeadm":    "echo images.invalid/pause:3",
		"ctr": `case "$CONTAINERD $*" in
*list*) echo images.invalid/pause:3 ;;
"2 "*--help) echo "   --local  Run export locally rather than through transfer API" ;;
*--help) ;;
"2 "*--local*) echo start end ;;
*--local*) echo "flag provided but not defined: -local" >&2; exit 1 ;;
"2 "*) echo start ;;
*) echo >> "$NODE/exports"; if [ "$(wc -l < "$NODE/exports")" -le "$SHORT_COPIES" ]; then echo start; else echo start end; fi ;;
esac`,
	}
}

func TestImagesReachANodeWhole(t *testing.T) {
	for name, test := range map[string]struct {
		containerd, shortCopies string
		delivered               bool
	}{
		"from containerd 2":             {"2", "0", true},
		"from containerd 1":             {"1", "0", true},
		"after a copy that was cut":     {"1", "1", true},
		"or the failure is passed back": {"1", "100", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			for program, script := range scripts() {
				g.Expect(os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700)).To(Succeed())
			}
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			t.Setenv("NODE", dir)
			t.Setenv("CONTAINERD", test.containerd)
			t.Setenv("SHORT_COPIES", test.shortCopies)
			machines := Machines{Cluster: &Cluster{Name: "demo", Engine: filepath.Join(dir, "engine")}}

			_, err := machines.Deliver(t.Context(), "demo-worker", "1.33.1")

			if !test.delivered {
				g.Expect(err).To(MatchError(ContainSubstring("unexpected EOF")))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(os.ReadFile(filepath.Join(dir, "imported"))).To(BeEquivalentTo("start end\n"))
		})
	}
}
