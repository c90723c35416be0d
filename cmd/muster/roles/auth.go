package roles

import "muster/internal/auth"

func (p *Parts) authStrategy() (auth.Strategy, error) {
	if p.Config.Auth.Strategy == "basic" {
		return auth.NewBasic(p.Config.Auth, p.Log)
	}
	return auth.None{}, nil
}
