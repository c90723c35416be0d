package roles_test

import "testing"

func TestRevertDefaultsToWhatEachRegistrysUsersExpect(t *testing.T) {
	const ironic = "ironic.url=http://ironic.invalid"
	for _, c := range []struct {
		settings []string
		want     bool
	}{
		{settings: nil, want: true},
		{settings: []string{ironic}, want: false},
		{settings: []string{ironic, "rules.revert=true"}, want: true},
		{settings: []string{"rules.revert=false"}, want: false},
	} {
		parts := assemble(t, c.settings...)
		_, err := parts.Store.Migrate(t.Context())
		check(t, err)
		rule, err := parts.Policies.CreateRule(t.Context(), []byte(`{"actions": [{"action": "fail", "message": "m"}]}`))
		if err != nil || rule.Revert != c.want {
			t.Errorf("%+v: got %v, %v", c, rule.Revert, err)
		}
	}
}
