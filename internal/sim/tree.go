package sim

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"strings"

	"muster/internal/platform/jsondoc"
	"muster/internal/sim/expand"
)

// expandOffer is how far the BMCs support $expand. Real ones offer from one level to six.
var expandOffer = expand.Offer{ExpandAll: true, Links: true, NoLinks: true, Levels: true, MaxLevels: 3}

// tree holds Redfish resources by path. It is built anew for each request, so it always shows the present hardware.
type tree map[string]jsondoc.Object

// add puts a resource of a type, such as Drive.v1_9_0, into the tree, and returns a link to it.
func (t tree) add(at, schema string, resource jsondoc.Object) jsondoc.Object {
	kind, _, _ := strings.Cut(schema, ".")
	resource["@odata.id"] = at
	resource["@odata.type"] = "#" + schema + "." + kind
	resource["Id"] = path.Base(at)
	if resource["Name"] == nil {
		resource["Name"] = path.Base(at)
	}
	t[at] = resource
	return link(at)
}

// collect puts a collection of links into the tree, and returns a link to it.
func (t tree) collect(at, kind string, members []any) jsondoc.Object {
	t[at] = jsondoc.Object{
		"@odata.id":           at,
		"@odata.type":         "#" + kind + "Collection." + kind + "Collection",
		"Name":                path.Base(at),
		"Members":             append([]any{}, members...),
		"Members@odata.count": len(members),
	}
	return link(at)
}

// expanded returns the resource that a request asks for. If there is none, it sends the refusal.
func (t tree) expanded(w http.ResponseWriter, r *http.Request) (resource jsondoc.Object, ok bool) {
	resource = t[strings.TrimSuffix(r.URL.Path, "/")]
	if resource == nil {
		refuse(w, http.StatusNotFound, "No such resource.")
		return nil, false
	}
	text := r.URL.Query().Get("$expand")
	if text == "" {
		return resource, true
	}
	query, err := expandOffer.Parse(text)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return nil, false
	}
	return query.Apply(resource, func(at string) jsondoc.Object { return t[at] }), true
}

func (t tree) send(w http.ResponseWriter, r *http.Request) {
	if resource, ok := t.expanded(w, r); ok {
		reply(w, http.StatusOK, resource)
	}
}

// treeOf returns the branch of the server's tree that a path lies in. The caller holds s.mu.
func (s *Server) treeOf(at string) tree {
	switch {
	case strings.HasPrefix(at, systemsPath+"/"):
		return s.systemTree()
	case strings.HasPrefix(at, chassisPath):
		return s.chassisTree()
	case strings.HasPrefix(at, managersPath):
		return s.managerTree()
	case strings.HasPrefix(at, updatePath):
		return s.firmwareTree()
	}
	return tree{}
}

func serviceRoot(w http.ResponseWriter, r *http.Request) {
	root := jsondoc.Object{
		"@odata.id":                 "/redfish/v1/",
		"@odata.type":               "#ServiceRoot.v1_5_0.ServiceRoot",
		"Id":                        "RootService",
		"Name":                      "Simulated BMC",
		"RedfishVersion":            "1.6.0",
		"Systems":                   link(systemsPath),
		"Chassis":                   link(chassisPath),
		"Managers":                  link(managersPath),
		"SessionService":            link(sessionServicePath),
		"Links":                     jsondoc.Object{"Sessions": link(sessionsPath)},
		"ProtocolFeaturesSupported": jsondoc.Object{"ExpandQuery": expandOffer},
	}
	if ownerOf(r) != nil {
		root["UpdateService"] = link(updatePath)
	}
	reply(w, http.StatusOK, root)
}

// showService answers for the resources that have no server's name in their paths.
func (f *Fleet) showService(w http.ResponseWriter, r *http.Request) {
	t := tree{}
	servers := f.servers
	if owner := ownerOf(r); owner != nil {
		servers = []*Server{owner}
		owner.locked(func() { maps.Copy(t, owner.treeOf(r.URL.Path)) })
	}
	at := strings.TrimSuffix(r.URL.Path, "/")
	if kind := map[string]string{systemsPath: "ComputerSystem", chassisPath: "Chassis", managersPath: "Manager"}[at]; kind != "" {
		var members []any
		for _, s := range servers {
			members = append(members, link(at+"/"+s.name))
		}
		t.collect(at, kind, members)
	}
	// Nobody's session is listed, as its path holds its token.
	t.add(sessionServicePath, "SessionService.v1_1_6", jsondoc.Object{"ServiceEnabled": true, "Sessions": t.collect(sessionsPath, "Session", nil)})
	t.send(w, r)
}

// status is the Status of the part with an ID.
func (h Hardware) status(id string) jsondoc.Object {
	return jsondoc.Object{"State": "Enabled", "Health": cmp.Or(h.Unhealthy[id], "OK")}
}

// overallStatus is as bad as the worst part.
func (h Hardware) overallStatus() jsondoc.Object {
	worst := "OK"
	for _, health := range h.Unhealthy {
		if worst == "OK" || health == "Critical" {
			worst = health
		}
	}
	return jsondoc.Object{"State": "Enabled", "Health": "OK", "HealthRollup": worst}
}
