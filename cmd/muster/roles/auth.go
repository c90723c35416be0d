package roles

import "muster/internal/auth"

func (p *Parts) authStrategy() (auth.Strategy, error) {
	switch p.Config.Auth.Strategy {
	case "basic":
		return auth.NewBasic(p.Config.Auth, p.Log)
	case "keystone":
		return auth.NewKeystone(p.Config.Auth, p.Log)
	}
	return auth.None{}, nil
}
