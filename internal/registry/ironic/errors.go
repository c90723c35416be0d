package ironic

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"muster/internal/openstack"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
)

// errBusy marks a call that Ironic turned away without acting on it.
var errBusy = errors.New("try again")

type busy struct{ error }

func (b busy) Unwrap() []error { return []error{b.error, errBusy} }

// Ironic tells temporary conflicts from lasting ones only by their text.
var temporaryConflict = regexp.MustCompile(`is locked|in state "inspecting"|state transition is in progress`)

// explain gives an error its kind. NotFound means that Ironic itself says so, as data is removed on its word.
func explain(err error) error {
	explained := openstack.Explain("Ironic", err)
	reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return explained
	}
	switch message := openstack.Message(reply.Body); {
	case reply.Actual == http.StatusServiceUnavailable:
		return busy{explained}
	case reply.Actual == http.StatusConflict && temporaryConflict.MatchString(message):
		return busy{fault.Locked.Wrap(explained)}
	case reply.Actual == http.StatusNotFound && strings.Contains(message, "No valid host"): // its conductor is down
		return fault.Unavailable.Errorf("%v", explained)
	case reply.Actual == http.StatusNotFound && !strings.Contains(message, "could not be found"):
		return fault.Unavailable.Errorf("ironic.url answers 404, but not as Ironic does; check the setting")
	}
	return explained
}

// withoutSecrets withholds a refusal that may quote a secret of the request's body.
func withoutSecrets(err error, body any) error {
	var sent any
	if err == nil || jsondoc.Convert(body, &sent) != nil {
		return err
	}
	secrets := secretsIn(sent, false)
	text := err.Error()
	kind := fault.KindOf(err)
	quotesBody := strings.ContainsAny(text, "{[") && (kind == fault.Invalid || kind == fault.Denied) // perhaps escaped, or cut short
	quotesSecret := slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(text, s) })
	if len(secrets) == 0 || !quotesBody && !quotesSecret {
		return err
	}
	return kind.Errorf("Ironic refused the change in words that may quote a password; its log has the reason")
}

// secretsIn lists the secret texts of a document or a JSON patch.
func secretsIn(value any, isSecret bool) (secrets []string) {
	switch v := value.(type) {
	case string:
		if isSecret && v != "" {
			return []string{v}
		}
	case []any:
		for _, item := range v {
			secrets = append(secrets, secretsIn(item, isSecret)...)
		}
	case jsondoc.Object:
		path, _ := v["path"].(string)
		for key, item := range v {
			secrets = append(secrets, secretsIn(item, isSecret || secret.IsKey(key) || key == "value" && secret.IsKey(path))...)
		}
	}
	return secrets
}
