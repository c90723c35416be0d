package config

import (
	"errors"
	"time"
)

// Ironic makes an existing Ironic the registry.
type Ironic struct {
	URL string `key:"url" help:"Ironic's API. When set, nodes and ports live there."`

	OpenStack

	MaxCalls     int           `key:"max_calls" default:"8" help:"The most calls that one process has in flight to Ironic for its workflows. As many again are kept for requests that someone waits for."`
	ForgetPeriod time.Duration `key:"forget_period" default:"10m" help:"How often to look for inspected nodes that Ironic no longer shows; 0 never does."`
	ForgetAfter  time.Duration `key:"forget_after" default:"168h" help:"How long the runs and reports of such a node are kept; 0 keeps them until muster node forget."`

	Follow        bool          `key:"follow" help:"Record each inspection that Ironic runs by itself, from the inventory that Ironic stores."`
	FollowPeriod  time.Duration `key:"follow_period" default:"1m" help:"How often to look for such inspections. Each look lists Ironic's nodes."`
	FollowEffects bool          `key:"follow_effects" help:"Let policies change the node in Ironic after such an inspection. Otherwise following writes nothing to Ironic."`
}

func (i Ironic) check(*Config) error {
	switch {
	case i.URL == "" && i.hasLogin():
		return errors.New("setting ironic.url is missing, though there is a login for Ironic; set it to Ironic's API")
	case i.URL == "" && i.Follow:
		return errors.New("setting ironic.url is missing, though ironic.follow is on; set it to Ironic's API")
	case i.FollowPeriod < time.Second:
		return atLeast("ironic.follow_period", i.FollowPeriod, time.Second)
	case i.MaxCalls == 0:
		return errors.New("setting ironic.max_calls: give at least 1")
	case i.ForgetPeriod > 0 && i.ForgetPeriod < time.Second:
		return atLeast("ironic.forget_period", i.ForgetPeriod, time.Second)
	}
	return errors.Join(serviceURL("ironic.url", i.URL), i.checkLogin("ironic"))
}
