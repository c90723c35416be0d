package sim

import (
	"encoding/json"
	"net/http"
)

// LocatorIsOn tells of the light on the chassis.
func (s *Server) LocatorIsOn() (on bool) {
	s.locked(func() { on = s.locatorOn })
	return on
}

// patchChassis is a write.
func (s *Server) patchChassis(r *http.Request) (effect func(), refusal Refusal) {
	var body struct{ LocationIndicatorActive *bool }
	err := json.NewDecoder(r.Body).Decode(&body)
	s.logWrite("locator")
	if err != nil || body.LocationIndicatorActive == nil {
		return nil, badRequest("Base.1.8.PropertyNotWritable", "Only LocationIndicatorActive can be written, as true or false.")
	}
	return func() { s.locatorOn = *body.LocationIndicatorActive }, Refusal{}
}
