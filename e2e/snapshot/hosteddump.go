package snapshot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// `hypershift dump cluster` puts the guest's objects in this folder, among the management cluster's.
var guestFolder = regexp.MustCompile(`^(?:.*/)?hostedcluster-([^/]+)/`)

// assembleClusters tells a hosted cluster's files from its management cluster's. Choice is a
// HostedCluster as [NAMESPACE/]NAME, or "" for the only one whose guest was captured.
func assembleClusters(files []*captureFile, choice string) (*Snapshot, error) {
	saved, rest := divide(files, func(file *captureFile) bool { return strings.Contains(file.name, runfolder.Management+"/") })
	if len(saved) > 0 && len(rest) > 0 {
		return assembleHosted(rest, saved, nil)
	}
	all := hostedClustersIn(files)
	if len(all) == 0 && choice == "" {
		return assemble(files)
	}
	guestOf := func(file *captureFile) string {
		match := guestFolder.FindStringSubmatch(file.name)
		// People give such names to folders of their own too, which then hold the HostedCluster itself.
		if match != nil && slices.ContainsFunc(all, func(h hostedSighting) bool { return h.Name == match[1] && !strings.HasPrefix(h.file, match[0]) }) {
			return match[1]
		}
		return ""
	}
	guests, management := divide(files, func(file *captureFile) bool { return guestOf(file) != "" })
	if len(guests) == 0 && choice == "" {
		return assemble(files)
	}
	hosted, err := choose(all, choice, func(name string) bool {
		return slices.ContainsFunc(guests, func(file *captureFile) bool { return guestOf(file) == name })
	})
	if err != nil {
		return nil, err
	}
	guest, _ := divide(guests, func(file *captureFile) bool { return guestOf(file) == hosted.Name })
	return assembleHosted(guest, management, &hosted)
}

func divide(files []*captureFile, belongs func(*captureFile) bool) (in, out []*captureFile) {
	for _, file := range files {
		if belongs(file) {
			in = append(in, file)
		} else {
			out = append(out, file)
		}
	}
	return in, out
}

type hostedSighting struct {
	Ref
	file string
}

func hostedClustersIn(files []*captureFile) (all []hostedSighting) {
	for _, file := range files {
		for _, item := range file.objects {
			if ref := RefTo(item.object); ref.Kind == "HostedCluster" {
				all = append(all, hostedSighting{ref, file.name})
			}
		}
	}
	return all
}

func choose(all []hostedSighting, choice string, hasGuest func(name string) bool) (Ref, error) {
	var names []string
	var matching []Ref
	for _, hosted := range all {
		name := hosted.Namespace + "/" + hosted.Name
		if slices.Contains(names, name) {
			continue
		}
		names = append(names, name)
		if choice == name || choice == hosted.Name || (choice == "" && hasGuest(hosted.Name)) {
			matching = append(matching, hosted.Ref)
		}
	}
	switch {
	case len(names) == 0:
		return Ref{}, usage.Errorf("the capture holds no HostedCluster; leave out --hosted-cluster, or give a whole `hypershift dump`")
	case len(matching) == 0:
		return Ref{}, usage.Errorf("the capture holds no HostedCluster %q; give --hosted-cluster one of %s", choice, strings.Join(names, ", "))
	case len(matching) > 1:
		return Ref{}, usage.Errorf("the capture holds several hosted clusters; give --hosted-cluster one of %s", strings.Join(names, ", "))
	}
	return matching[0], nil
}

// assembleHosted keeps of the management cluster only what concerns hosted, if that is not nil.
func assembleHosted(guestFiles, managementFiles []*captureFile, hosted *Ref) (*Snapshot, error) {
	management, err := assemble(managementFiles)
	if err != nil {
		return nil, err
	}
	guest, err := assemble(guestFiles)
	if err != nil {
		return nil, err
	}
	guest.damage = append(guest.damage, management.damage...)
	if guest.at.IsZero() {
		guest.at, guest.captured = management.at, management.at
	}
	if hosted != nil {
		management.narrowTo(*hosted)
		note := fmt.Sprintf(
			"this is the hosted cluster %s/%s, together with its objects on the management cluster", hosted.Namespace, hosted.Name)
		if len(guestFiles) == 0 {
			note += "; its guest was not captured, so dump it with --dump-guest-cluster"
		}
		guest.notes = append(guest.notes, note)
	}
	return guest.WithManagement(management), nil
}

// narrowTo leaves what WatchManagement would hold.
func (s *Snapshot) narrowTo(hosted Ref) {
	all := s.tables
	s.tables = map[string]*table{}
	for _, k := range managementKinds(hosted.Namespace, hosted.Name) {
		if all[k.name] == nil {
			continue
		}
		objects := slices.DeleteFunc(slices.Clone(all[k.name].objects), func(object Object) bool {
			return object.GetNamespace() != k.namespace || (k.name == hosted.Kind && object.GetName() != hosted.Name)
		})
		s.tables[k.name] = &table{coverage: Partial, objects: objects}
	}
}
