package roles

import (
	"context"
	"io/fs"
	"os"

	"muster/policies"
)

func policyFeature(p *Parts, _ Set) (feature, error) {
	var dir fs.FS
	switch source := p.Config.Policies.Source; source {
	case "":
	case "examples":
		dir = policies.Examples()
	default:
		dir = os.DirFS(source)
	}
	set, err := policies.Load(context.Background(), dir)
	p.Judge = set
	return feature{}, err
}

func init() { features = append(features, policyFeature) }
