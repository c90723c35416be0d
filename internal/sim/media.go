package sim

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/jsondoc"
)

// These follow the path of a system or a manager, and then that of a slot.
const (
	mediaPart    = "/VirtualMedia"
	insertAction = "/Actions/VirtualMedia.InsertMedia"
	ejectAction  = "/Actions/VirtualMedia.EjectMedia"
)

// disc is what a slot holds.
type disc struct {
	image     string // empty once it is ejected
	previous  string
	ejectedAt time.Time
}

// Discs returns the URL of each inserted image, by its slot's ID.
func (s *Server) Discs() map[string]string {
	images := map[string]string{}
	s.locked(func() {
		for id, d := range s.discs {
			if d.image != "" {
				images[id] = d.image
			}
		}
	})
	return images
}

// AttachDisc puts an image into a slot, as a person could in the BMC's web pages.
func (s *Server) AttachDisc(slotID, image string) {
	s.locked(func() { s.discs[slotID] = disc{image: image} })
}

func (f *Fleet) routeMedia(mux *http.ServeMux) {
	for _, owner := range []string{systemsPath, managersPath} {
		slot := owner + "/{name}" + mediaPart + "/{slot}"
		mux.HandleFunc("POST "+slot+insertAction, f.system(writing(onSlot((*Server).insertMedia))))
		mux.HandleFunc("POST "+slot+ejectAction, f.system(writing(onSlot((*Server).ejectMedia))))
		mux.HandleFunc("PATCH "+slot, f.system(writing(onSlot((*Server).patchSlot))))
	}
	mux.HandleFunc("PATCH "+managersPath+"/{name}"+attributesPart, f.system(writing((*Server).patchAttributes)))
}

// mediaOwner is the path of the resource that has the slots.
func (s *Server) mediaOwner() string {
	if s.quirks.Media.OnSystem {
		return s.path()
	}
	return s.managerPath()
}

// addMedia adds the slots to a tree that has their owner. The caller holds s.mu.
func (s *Server) addMedia(t tree) {
	owner := t[s.mediaOwner()]
	if owner == nil {
		return
	}
	if s.quirks.Media.None {
		owner["VirtualMedia"] = link(s.mediaOwner() + "/VM1")
		return
	}
	at := s.mediaOwner() + mediaPart
	var members []any
	for _, slot := range s.quirks.Media.slots() {
		path := at + "/" + slot.ID
		members = append(members, t.add(path, "VirtualMedia.v1_3_0", s.slotResource(slot, path)))
	}
	owner["VirtualMedia"] = t.collect(at, "VirtualMedia", members)
}

func (s *Server) slotResource(slot Slot, path string) jsondoc.Object {
	q := s.quirks.Media
	image := s.shownImage(slot)
	resource := jsondoc.Object{"Inserted": image != "", "Image": nil}
	if image != "" {
		resource["Image"] = image
	} else if q.EmptyImage != "" {
		resource["Image"] = q.EmptyImage
	}
	if slot.Types != nil {
		resource["MediaTypes"] = slot.Types
	}
	if q.ByPatch {
		resource["@odata.etag"] = s.strongETag(path)
		return resource
	}
	actions := jsondoc.Object{"#VirtualMedia.EjectMedia": jsondoc.Object{"target": path + ejectAction}}
	if slot.Kind != ConsoleOnly {
		actions["#VirtualMedia.InsertMedia"] = jsondoc.Object{"target": path + insertAction}
	}
	resource["Actions"] = actions
	return resource
}

func (s *Server) shownImage(slot Slot) string {
	d := s.discs[slot.ID]
	if time.Since(d.ejectedAt) < s.quirks.Media.StaleFor {
		return d.previous
	}
	return d.image
}

// onSlot makes a write of a function that is given the slot and the body's properties, which are nil without a body.
func onSlot(judge func(*Server, *http.Request, Slot, jsondoc.Object) (func(), Refusal)) writeFunc {
	return func(s *Server, r *http.Request) (func(), Refusal) {
		slots := s.quirks.Media.slots()
		i := slices.IndexFunc(slots, func(slot Slot) bool { return slot.ID == r.PathValue("slot") })
		if i < 0 || s.quirks.Media.None || !strings.HasPrefix(r.URL.Path, s.mediaOwner()+"/") {
			return nil, Refusal{Status: http.StatusNotFound, MessageID: "Base.1.8.ResourceMissingAtURI"}
		}
		if s.quirks.Media.ByPatch != (r.Method == http.MethodPatch) {
			return nil, Refusal{Status: http.StatusMethodNotAllowed, MessageID: "Base.1.8.OperationNotAllowed"}
		}
		var body jsondoc.Object
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil && err != io.EOF {
			return nil, badRequest("Base.1.8.MalformedJSON", "The body cannot be read.")
		}
		return judge(s, r, slots[i], body)
	}
}

func (s *Server) insertMedia(_ *http.Request, slot Slot, body jsondoc.Object) (effect func(), refusal Refusal) {
	q := s.quirks.Media
	s.logWrite("insert " + slot.ID)
	image, _ := body["Image"].(string)
	for _, name := range q.Refuses {
		if _, given := body[name]; given {
			return nil, badRequest("Base.1.8.ActionParameterUnknown", "The parameter "+name+" is not known.")
		}
	}
	scheme, _, _ := strings.Cut(image, "://")
	wanted := map[string]string{"TransferProtocolType": strings.ToUpper(scheme), "TransferMethod": "Stream"}
	for _, name := range append([]string{"Image"}, q.Needs...) {
		if body[name] == nil || body[name] == "" || wanted[name] != "" && body[name] != wanted[name] {
			return nil, badRequest("Base.1.8.ActionParameterMissing", "The action InsertMedia requires the parameter "+name+".")
		}
	}
	switch {
	case slot.Kind == Reserved || slot.Kind == ConsoleOnly:
		return nil, Refusal{Status: http.StatusMethodNotAllowed, MessageID: "Base.1.8.ActionNotSupported", Message: "The slot is for the console."}
	case q.CannotConnect:
		return nil, badRequest("Base.1.8.CouldNotEstablishConnection", "No connection to "+image+" could be made.")
	case s.discs[slot.ID].image != "":
		return nil, badRequest("Base.1.8.ResourceAlreadyExists", "The slot holds an image.")
	case s.shownImage(slot) != "":
		return nil, Refusal{Status: http.StatusInternalServerError, MessageID: "Base.1.8.InternalError"}
	case q.IgnoresInsert:
		return func() {}, Refusal{}
	}
	return func() { s.discs[slot.ID] = disc{image: image} }, Refusal{}
}

func (s *Server) ejectMedia(_ *http.Request, slot Slot, body jsondoc.Object) (effect func(), refusal Refusal) {
	q := s.quirks.Media
	s.logWrite("eject " + slot.ID)
	image := s.discs[slot.ID].image
	empty := func() { s.discs[slot.ID] = disc{previous: image, ejectedAt: time.Now()} }
	switch {
	case q.EjectNeedsBody && body == nil:
		return nil, badRequest("Base.1.8.MalformedJSON", "There is no body.")
	case q.RefusesEject:
		return nil, badRequest("Base.1.8.ActionNotSupported", "The image is locked.")
	case q.EjectComplains:
		empty()
		return nil, Refusal{Status: http.StatusInternalServerError, MessageID: "Base.1.8.InternalError"}
	case image == "":
		return func() {}, Refusal{}
	}
	return empty, Refusal{}
}

func (s *Server) patchSlot(r *http.Request, slot Slot, body jsondoc.Object) (effect func(), refusal Refusal) {
	image, hasImage := body["Image"]
	switch {
	case r.Header.Get("If-Match") != s.strongETag(r.URL.Path):
		return nil, Refusal{Status: http.StatusPreconditionFailed, MessageID: "Base.1.8.PreconditionFailed"}
	case hasImage && image == nil && body["Inserted"] == false:
		return s.ejectMedia(r, slot, body)
	case body["Inserted"] == true && body["WriteProtected"] == true:
		return s.insertMedia(r, slot, body)
	}
	return nil, badRequest("Base.1.8.PropertyMissing", "Some of the properties are missing.")
}
