package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/platform/secret"
	"muster/policies/effect"
	"muster/policies/rules/python"
)

// ironicAction is one op of Ironic's actions.
type ironicAction struct {
	signature
	// do carries the action out on the machine. Its arguments have been formatted.
	do func(*acting, *params) error
	// checkPath refuses at creation a path that could never be set.
	checkPath func(jsondoc.Pointer) error
}

// takes makes a signature in which the arguments msg and value are formatted.
func takes(required []string, optional ...string) signature {
	return signature{required: required, optional: optional, formatted: []string{"msg", "value"}}
}

var (
	justName     = []string{"name"}
	justPath     = []string{"path"}
	pathAndValue = []string{"path", "value"}
	onPort       = []string{"port_id", "path", "value"}
)

// Ironic adds the argument plugin_data to the rules that it stores, so its exports have it. It means nothing.
var ironicActions = map[string]ironicAction{
	"fail":                  {signature: signature{required: []string{"msg"}}, do: (*acting).fail},
	"log":                   {signature: takes([]string{"msg"}, "level"), do: (*acting).log},
	"set-attribute":         {signature: takes(pathAndValue), do: onNode(set), checkPath: checkNodePath},
	"extend-attribute":      {signature: takes(pathAndValue, "unique"), do: onNode(extend), checkPath: checkNodePath},
	"del-attribute":         {signature: takes(justPath), do: onNode(remove), checkPath: checkNodePath},
	"set-capability":        {signature: takes([]string{"name", "value"}), do: (*acting).setCapability},
	"unset-capability":      {signature: takes(justName), do: byName(effect.Request{Kind: effect.Capability, Remove: true})},
	"add-trait":             {signature: takes(justName), do: byName(effect.Request{Kind: effect.Trait})},
	"remove-trait":          {signature: takes(justName), do: byName(effect.Request{Kind: effect.Trait, Remove: true})},
	"set-plugin-data":       {signature: takes(pathAndValue, "plugin_data"), do: onPluginData(set)},
	"extend-plugin-data":    {signature: takes(pathAndValue, "unique", "plugin_data"), do: onPluginData(extend)},
	"unset-plugin-data":     {signature: takes(justPath, "plugin_data"), do: onPluginData(remove)},
	"set-port-attribute":    {signature: takes(onPort), do: onNamedPort(set), checkPath: checkPortPath},
	"extend-port-attribute": {signature: takes(onPort, "unique"), do: onNamedPort(extend), checkPath: checkPortPath},
	"del-port-attribute":    {signature: takes(onPort[:2]), do: onNamedPort(remove), checkPath: checkPortPath},
}

func readIronicAction(p *params, step *IronicStep) {
	if step.Op == "api-call" {
		p.failf("api-call is not run: rules have no network, and `policy plan` and reapplies run them again; use a webhook to hear of an inspection")
		return
	}
	a, _ := choose(p, "op", ironicActions)
	if p.err != nil {
		return
	}
	args, err := a.named(step.Args)
	if path, isText := args["path"].(string); isText && a.checkPath != nil && step.isFixed(path) {
		err = a.checkPath(ironicPath(path))
	}
	if err != nil {
		p.failf("%w", err)
	}
}

// ironicPath splits at slashes if the path has any, and else at dots.
func ironicPath(text string) jsondoc.Pointer {
	if strings.Contains(text, "/") {
		return strings.Split(strings.Trim(text, "/"), "/")
	}
	return strings.Split(text, ".")
}

// checkNodePath lets an unknown field pass until the rule runs, as Ironic's own API tests create such a rule.
func checkNodePath(path jsondoc.Pointer) error {
	if field, isKnown := node.Fields[path[0]]; isKnown && !field.Writable {
		return fmt.Errorf("a rule cannot change %s, as the API cannot either", path[0])
	}
	return nil
}

func checkPortPath(path jsondoc.Pointer) error {
	field, isKnown := node.PortFields[path[0]]
	if isKnown && (!field.Writable || path[0] == "address" || path[0] == "node_uuid") {
		return fmt.Errorf("a rule cannot change a port's %s", path[0])
	}
	return nil
}

// acting is one rule's actions on a machine.
type acting struct {
	*Machine
	rule   *compiledIronicRule
	number int // of the action, from 1
}

// request records what an action asks for, and makes the change to the node that later rules see.
func (a *acting) request(r effect.Request) error {
	r.Origin = a.rule.origin
	r.Keep = true // Ironic never undoes a rule.
	r.Sensitive = a.rule.Sensitive
	if r.Kind.ChangesNode() {
		a.masked = nil
		if err := a.Draft.Apply(r); err != nil {
			return err
		}
	}
	a.requests = append(a.requests, r)
	return nil
}

func (a *acting) fail(p *params) error {
	a.failed = true
	return a.request(effect.Request{Kind: effect.Fail, Key: python.Text(p.given["msg"])})
}

func (a *acting) log(p *params) error {
	level := optional(p, "level", "info")
	if !slices.Contains([]string{"debug", "info", "warning", "error", "critical"}, level) {
		return fmt.Errorf("level %.20q is not debug, info, warning, error or critical", level)
	}
	message := python.Text(p.given["msg"])
	if a.rule.Sensitive {
		message = secret.Masked
	}
	a.Output.Add(a.rule.origin.String(), a.number, level+": "+message)
	return nil
}

func (a *acting) setCapability(p *params) error {
	return a.request(effect.Request{Kind: effect.Capability, Key: required[string](p, "name"), Value: required[string](p, "value")})
}

func byName(r effect.Request) func(*acting, *params) error {
	return func(a *acting, p *params) error {
		named := r
		named.Key = required[string](p, "name")
		return a.request(named)
	}
}

// edit is what an action does at a path.
type edit int

const (
	set edit = iota
	extend
	remove
)

var errNoSuchKey = errors.New("there is no such key")

func onNode(e edit) func(*acting, *params) error {
	return func(a *acting, p *params) error {
		path := ironicPath(required[string](p, "path"))
		r := effect.Request{Kind: effect.Attribute, Key: path.String(), Value: p.given["value"], Remove: e == remove}
		if e == extend {
			r.Kind = effect.Append
			r.Unique = python.IsTrue(p.given["unique"])
		}
		if _, exists := path.Get(a.node()); e == remove && !exists {
			return fmt.Errorf("cannot delete %s: %w", path, errNoSuchKey)
		}
		return a.request(r)
	}
}

// on edits a document, and returns a request that says what the path then holds.
func (e edit) on(doc jsondoc.Object, path jsondoc.Pointer, args jsondoc.Object) (r effect.Request, err error) {
	before, existed := path.Get(doc)
	r = effect.Request{Key: path.String(), Value: jsondoc.Clone(args["value"]), Remove: e == remove}
	switch e {
	case remove:
		r.Differs = path.Remove(doc)
		return r, nil
	case extend:
		list, isList := before.([]any)
		if !isList && before != nil {
			return r, fmt.Errorf("cannot append to %s: it is not a list", path)
		}
		isListed := slices.ContainsFunc(list, func(item any) bool { return python.Equal(item, r.Value) })
		if !isListed || !python.IsTrue(args["unique"]) {
			list = append(slices.Clip(list), r.Value)
		}
		r.Value = list
	}
	r.Differs = !existed || !jsondoc.Equal(before, r.Value)
	return r, path.Set(doc, jsondoc.Clone(r.Value))
}

func onPluginData(e edit) func(*acting, *params) error {
	return func(a *acting, p *params) error {
		if !a.EditedPluginData {
			a.PluginData = jsondoc.CloneObject(a.PluginData)
			a.EditedPluginData = true
		}
		r, err := e.on(a.PluginData, strings.Split(required[string](p, "path"), "."), p.given)
		if err != nil {
			return err
		}
		r.Kind = effect.PluginData
		return a.request(r)
	}
}

func onNamedPort(e edit) func(*acting, *params) error {
	return func(a *acting, p *params) error {
		id := required[string](p, "port_id")
		i := slices.IndexFunc(a.Ports, func(port node.Port) bool { return port.UUID != "" && strings.EqualFold(port.UUID, id) })
		if i < 0 {
			return fmt.Errorf("the node has no port with the UUID %.64q", id)
		}
		port, r, err := e.onPort(a.Ports[i], ironicPath(required[string](p, "path")), p.given)
		if err != nil {
			return err
		}
		if !a.EditedPorts {
			a.Ports = slices.Clone(a.Ports)
			a.EditedPorts = true
		}
		a.Ports[i] = port
		r.Kind = effect.Port
		r.Key = port.UUID + r.Key
		return a.request(r)
	}
}

func (e edit) onPort(port node.Port, path jsondoc.Pointer, args jsondoc.Object) (node.Port, effect.Request, error) {
	if err := checkPortPath(path); err != nil {
		return port, effect.Request{}, err
	}
	doc := port.Document()
	r, err := e.on(doc, path, args)
	if err != nil {
		return port, r, err
	}
	if e == remove && !r.Differs {
		return port, r, fmt.Errorf("cannot delete %s of port %s: %w", path, port.UUID, errNoSuchKey)
	}
	port, err = node.PortFromDocument(doc)
	if err != nil {
		return port, r, err
	}
	return port, r, port.Validate()
}
