package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// Latest, as a hop's To, means the newest update that the cluster recommends by then.
	Latest = "latest"
	// Multi, as a hop's To, means the multi-architecture image of the version that the cluster runs.
	Multi = "multi-arch"
	// AllPools, in Pause, means every pool that the update does not wait for. In Unpause it means all that the run has paused.
	AllPools = "all"
)

// Hop is one update of the cluster or of an operator, or the unpausing of pools.
type Hop struct {
	To                  string   `json:"to,omitempty" shorthand:"true" jsonschema:"A version, a minor (its newest offered release), a release image, 'latest' or 'multi-arch'. For an operator: a version, a minor, 'next' or 'cluster'."`
	Operator            string   `json:"operator,omitempty" jsonschema:"The package of the operator that this hop upgrades. Default: the cluster."`
	Version             string   `json:"version,omitempty" jsonschema:"The version that the image in 'to' must turn out to be."`
	Channel             string   `json:"channel,omitempty" jsonschema:"The update channel to set first."`
	Force               bool     `json:"force,omitempty" jsonschema:"Skip the signature and the preconditions."`
	AllowNotRecommended bool     `json:"allowNotRecommended,omitempty" jsonschema:"Accept a conditional update whatever its risks."`
	AcceptRisks         []string `json:"acceptRisks,omitempty" jsonschema:"Accept a conditional update if these are all the risks that apply."`
	AckAdminGates       bool     `json:"ackAdminGates,omitempty" jsonschema:"Acknowledge every admin gate that holds this hop."`
	Acks                []string `json:"acks,omitempty" jsonschema:"The admin gates to acknowledge, by their keys."`
	ProveGate           bool     `json:"proveGate,omitempty" jsonschema:"Ask once without the acknowledgement, and require a refusal."`
	ControlPlaneOnly    bool     `json:"controlPlaneOnly,omitempty" jsonschema:"Pause every pool that the update does not wait for, or leave a hosted cluster's NodePools as they are."`
	Pause               []string `json:"pause,omitempty" jsonschema:"Pools to pause first, or 'all'. They stay paused until a hop unpauses them."`
	Unpause             []string `json:"unpause,omitempty" jsonschema:"Pools to unpause and wait for, or 'all'. Such a hop has no other key."`
	Midway              *Midway  `json:"midway,omitempty" jsonschema:"Something to do while the hop is under way."`
}

// Midway is one thing to do to a cluster in mid-upgrade.
type Midway struct {
	At           int    `json:"at" jsonschema:"The percentage of cluster operators that must report the new version first, from 0 to 99."`
	Retarget     string `json:"retarget,omitempty" jsonschema:"Ask for this version or image instead."`
	Rollback     bool   `json:"rollback,omitempty" jsonschema:"Ask for the release that the hop began at."`
	RebootMaster bool   `json:"rebootMaster,omitempty" jsonschema:"Reboot one master."`
}

func (h Hop) String() string {
	if len(h.Unpause) > 0 {
		return "unpause " + strings.Join(h.Unpause, ",")
	}
	return strings.TrimSpace(h.Operator + " " + h.To)
}

// Plain reports whether the hop has no settings but its target.
func (h Hop) Plain() bool { return reflect.DeepEqual(h, Hop{To: h.To}) }

// OfCluster reports whether the hop asks the cluster for a release.
func (h Hop) OfCluster() bool { return h.Operator == "" && len(h.Unpause) == 0 }

// Release gives the release that the hop goes to, or the zero one if only the cluster can tell.
func (h Hop) Release() (release.Release, error) {
	if h.To == Latest || h.To == Multi {
		return release.Release{}, nil
	}
	target, err := release.ParseRelease(h.To)
	if err == nil && h.Version != "" {
		target.Version, err = release.Parse(h.Version)
	}
	return target, err
}

func (s *Scenario) checkPath(reject rejecter) {
	var previous release.Release
	if s.From != "" {
		var err error
		previous, err = release.ParseRelease(s.From)
		if err != nil {
			reject("from", err.Error())
		}
	}
	if len(s.Path) == 0 {
		reject("path", "no hops; list at least one, such as \"path: [4.17.5]\"")
	}
	var paused []string
	for i, hop := range s.Path {
		at, hosted := fmt.Sprintf("path[%d]", i), s.Cluster.Topology == Hosted
		switch {
		case hop.Operator != "":
			s.checkOperatorHop(at, hop, reject)
		case len(hop.Unpause) > 0:
			hop.checkUnpause(at, paused, reject)
		default:
			hop.checkSettings(at, hosted, reject)
			previous = hop.checkMidway(at+".midway", previous, hop.check(at, previous, hosted, reject), reject)
			paused = append(paused, hop.Pause...)
			if hop.ControlPlaneOnly && !hosted {
				paused = append(paused, AllPools)
			}
		}
	}
}

func (h Hop) check(at string, previous release.Release, hosted bool, reject rejecter) release.Release {
	to, err := Hop{To: h.To}.Release()
	if err != nil {
		reject(at+".to", err.Error())
		return release.Release{}
	}
	target, err := h.Release()
	from, version := previous.Version, target.Version
	switch {
	case err != nil:
		reject(at+".version", err.Error())
	case h.Version != "" && (to.Image == "" || !version.Exact()):
		reject(at+".version", "\"version\" is only for a hop to an image; remove it, or give an image in \"to\" and a version like 4.17.5")
	case h.To == Multi:
		return release.Release{Version: from}
	case h.To == Latest:
	case to.Image != "" && release.Digest(to.Image) == "" && hosted && version.IsZero():
		reject(at+".to",
			"HyperShift resolves a tag to a digest, so hopcheck cannot recognize the release by its tag; give the hop a \"version\"")
	case to.Image != "" && release.Digest(to.Image) == "" && !h.Force && !hosted:
		reject(at+".to", "an image named by tag cannot be verified; name it by digest, or set force (--force)")
	case release.SameImage(previous.Image, to.Image), to.Image == "" && version.Exact() && from.Exact() && version.Covers(from):
		reject(at+".to", fmt.Sprintf("the cluster is at %s already by then; remove this hop", target))
	case to.Image == "" && !from.IsZero() &&
		(version.Minor().Compare(from.Minor()) < 0 || (version.Exact() && from.Exact() && version.Compare(from) < 0)):
		reject(at+".to", fmt.Sprintf("%s is older than %s, and no cluster offers a downgrade; "+
			"reorder the path, or name a rollback by its image", version, from))
	}
	return target
}

func (h Hop) checkSettings(at string, hosted bool, reject rejecter) {
	switch {
	case hosted && (len(h.Pause) > 0 || h.Midway != nil || h.To == Multi):
		reject(at, "pause, midway and multi-arch are for a standalone cluster; remove them, or use another topology")
	case slices.Contains(h.Pause, platform.Master):
		reject(at+".pause", "no update completes with the masters paused; name the other pools, or \"all\"")
	case h.ProveGate && !h.AckAdminGates && len(h.Acks) == 0:
		reject(at+".proveGate", "nothing would acknowledge the admin gate afterwards; add acks or ackAdminGates")
	case h.ProveGate && (h.Force || hosted):
		reject(at+".proveGate",
			"an admin gate can be tested only on a standalone cluster and without force; remove this key, or force, or the hosted topology")
	}
}

// checkMidway gives the release that the hop ends at.
func (h Hop) checkMidway(at string, from, to release.Release, reject rejecter) release.Release {
	m := h.Midway
	if m == nil {
		return to
	}
	if m.At < 0 || m.At > 99 {
		reject(at+".at", fmt.Sprintf("%d is out of range; use 0 to 99", m.At))
	}
	switch actions := slices.DeleteFunc([]bool{m.Retarget != "", m.Rollback, m.RebootMaster}, func(set bool) bool { return !set }); {
	case len(actions) != 1:
		reject(at, "give exactly one of retarget, rollback and rebootMaster")
	case m.Retarget != "":
		return Hop{To: m.Retarget, Force: h.Force}.check(at, to, false, func(_, message string) { reject(at+".retarget", message) })
	case m.Rollback && !from.Version.IsZero() && !to.Version.IsZero() && from.Version.Minor() != to.Version.Minor():
		reject(at+".rollback", "a minor update cannot be rolled back; use rollback only on a hop within one minor")
	case m.Rollback:
		return from
	}
	return to
}

func (h Hop) checkUnpause(at string, paused []string, reject rejecter) {
	if !reflect.DeepEqual(h, Hop{Unpause: h.Unpause}) {
		reject(at, "unpausing is a hop of its own; move the other keys to another hop")
	}
	for _, pool := range h.Unpause {
		if len(paused) == 0 || (pool != AllPools && !slices.Contains(paused, pool) && !slices.Contains(paused, AllPools)) {
			reject(at+".unpause", fmt.Sprintf("no earlier hop pauses %q; add \"pause\" or \"controlPlaneOnly\" to an earlier hop", pool))
		}
	}
}
