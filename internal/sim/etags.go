package sim

import (
	"fmt"
	"net/http"
	"path"

	"muster/internal/platform/jsondoc"
)

// strongETag differs between a system and its settings, and changes with each write.
func (s *Server) strongETag(resourcePath string) string {
	return fmt.Sprintf(`"%s-%d"`, path.Base(resourcePath), s.revision)
}

// sendTagged sends a resource with its ETag, if the BMC has any.
func (s *Server) sendTagged(w http.ResponseWriter, resourcePath string, resource jsondoc.Object) {
	weak := "W/" + s.strongETag(resourcePath)
	switch s.quirks.ETag {
	case NoETag:
	case ETagInBody:
		resource["@odata.etag"] = weak
	default:
		w.Header().Set("ETag", weak)
	}
	reply(w, http.StatusOK, resource)
}

// judgeIfMatch returns the refusal of a write whose If-Match is not the one that the BMC wants.
func (s *Server) judgeIfMatch(r *http.Request) (refusal Refusal, ok bool) {
	strong := s.strongETag(r.URL.Path)
	wanted := map[ETagQuirk]string{ETagInHeader: "W/" + strong, ETagInBody: "W/" + strong, StrongETag: strong, AnyETag: "*", RefusesETag: ""}
	switch got := r.Header.Get("If-Match"); {
	case s.quirks.ETag == NoETag, got == wanted[s.quirks.ETag]:
		return Refusal{}, true
	case got == "":
		return Refusal{Status: http.StatusPreconditionRequired, MessageID: "Base.1.8.PreconditionRequired"}, false
	default:
		return Refusal{Status: http.StatusPreconditionFailed, MessageID: "Base.1.8.PreconditionFailed"}, false
	}
}
