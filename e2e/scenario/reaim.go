package scenario

import (
	"reflect"
	"slices"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// Reaim gives the cluster's hops new targets. If there are as many targets as hops, each hop keeps
// its pools, gates and midway. Otherwise the first target takes the first hop's, and every target its
// pausing and its consents. The hops that came before stay in front, and the others follow the last.
// Call CheckReaim first.
func (s *Scenario) Reaim(targets []string) {
	own := s.clusterHops()
	if len(own) == len(targets) {
		for i, hop := range own {
			*hop = hop.aimedAt(targets[i])
		}
		return
	}
	first, model := max(slices.IndexFunc(s.Path, Hop.OfCluster), 0), Hop{}
	if len(own) > 0 {
		model = *own[0]
	}
	path := slices.Clone(s.Path[:first])
	for _, to := range targets {
		path = append(path, model.aimedAt(to))
		model.Midway, model.ProveGate, model.Acks = nil, false, nil
	}
	for _, hop := range s.Path[first:] {
		if !hop.OfCluster() {
			path = append(path, hop)
		}
	}
	s.Path = path
}

// CheckReaim refuses targets with which the scenario would no longer test what it is named for.
func (s *Scenario) CheckReaim(targets []string) error {
	const advice = "; copy the scenario, and change its path"
	own := s.clusterHops()
	sameCount := len(own) == len(targets)
	for i, hop := range own {
		moved := !sameCount || hop.To != targets[i]
		switch {
		case moved && hop.Midway != nil && hop.Midway.Retarget != "":
			return usage.Errorf("%s retargets its hop to %s, and new targets cannot change that"+advice, s.Name, hop.Midway.Retarget)
		case hop.To == Multi && !slices.Contains(targets, Multi):
			return usage.Errorf("%s moves to the multi-architecture image; list %s among the targets", s.Name, Multi)
		case !sameCount && i > 0 && !hop.followsFrom(*own[0]):
			return usage.Errorf("the %d hops of %s differ in their settings; give one target for each hop"+advice, len(own), s.Name)
		}
	}
	// Pools that are unpaused between two hops would be so only after the last.
	unpauses := slices.IndexFunc(s.Path, func(hop Hop) bool { return len(hop.Unpause) > 0 })
	if !sameCount && unpauses >= 0 && slices.ContainsFunc(s.Path[unpauses:], Hop.OfCluster) {
		return usage.Errorf("%s unpauses pools between its %d hops; give one target for each hop"+advice, s.Name, len(own))
	}
	return nil
}

func (s *Scenario) clusterHops() (own []*Hop) {
	for i := range s.Path {
		if s.Path[i].OfCluster() {
			own = append(own, &s.Path[i])
		}
	}
	return own
}

// aimedAt drops the settings that belong to the old target.
func (h Hop) aimedAt(to string) Hop {
	h.To, h.Version, h.Channel, h.Force = to, "", "", false
	return h
}

// followsFrom reports whether a later hop does nothing that Reaim would not carry over from the first.
func (h Hop) followsFrom(first Hop) bool {
	pausesAlike := reflect.DeepEqual(h.Pause, first.Pause) || len(h.Pause) == 0
	return h.Midway == nil && !h.ProveGate && pausesAlike && (first.ControlPlaneOnly || !h.ControlPlaneOnly)
}
