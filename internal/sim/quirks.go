package sim

import (
	"net/http"
	"time"

	"muster/internal/platform/jsondoc"
)

// Quirks are the ways in which vendors' BMCs handle power and boot. They
// follow what others have written of them; none was seen on a real one.
type Quirks struct {
	Vendor string // the key in the system's Oem object, such as Supermicro

	Settings SettingsQuirk
	Mode     ModeQuirk
	ETag     ETagQuirk
	Media    MediaQuirks

	NoOverride              bool // there is only a boot order, which begins with the network (Cray EX)
	OnlyOnce                bool // an override cannot be Continuous (Lenovo XCC)
	RefusesUnchangedEnabled bool
	ResetsOmittedEnabled    bool // (Supermicro)
	RefusesOverrideWhileOn  bool // as if the machine never finished its POST (iLO)
	IgnoresOverride         bool // a change is accepted, and nothing comes of it

	// ResetTypes are offered in place of the usual ones, and only in an ActionInfo resource (OpenBMC, AMI).
	ResetTypes []string

	// After each write, further writes get the refusal Busy for as long as BusyFor (iLO, iDRAC).
	Busy      Refusal
	BusyFor   time.Duration
	BusyReads bool // and so do reads

	ConflictFor time.Duration // after a power-off, On is answered with 409 (iDRAC10)

	// After each change of the power, PowerState is UnknownPower for as long as UnknownPowerFor (HPE Gen11).
	UnknownPower    any
	UnknownPowerFor time.Duration

	TaskTime time.Duration // each write is answered with 202, and takes effect this much later

	// OverrideRefusal is the answer to each change of the override, unless its Status is 0.
	OverrideRefusal Refusal
}

// SettingsQuirk says whether a system has a settings object, and where a boot override must be written.
type SettingsQuirk int

// The kinds of settings object.
const (
	NoSettings         SettingsQuirk = iota
	OnlySettings                     // the system refuses the override as not writable (iDRAC10)
	OnlyFutureState                  // likewise, in other words (AMI)
	SettingsWin                      // both take it, but only the settings count (NVIDIA's OpenBMC)
	SettingsLackBoot                 // they are for other things (iDRAC9, Lenovo XCC)
	SettingsRefuseBoot               // they show the override, but only the system takes it
	SettingsHideBoot                 // they do not show the override until they have taken it, and the system refuses it
)

// ModeQuirk says how BootSourceOverrideMode is handled.
type ModeQuirk int

// The ways of handling the boot mode.
const (
	KeepsMode   ModeQuirk = iota
	ForgetsMode           // it becomes Legacy when a change omits it (Supermicro)
	NeedsMode             // a change without target, enabled and mode is refused (AMI)
	RefusesMode           // a change that names it is refused (some iLO)
	LacksMode             // likewise, and it is not shown (old firmware)
)

// ETagQuirk says what a change of the override must have in If-Match.
type ETagQuirk int

// The demands on If-Match.
const (
	NoETag       ETagQuirk = iota
	ETagInHeader           // the ETag of the resource's header (AMI)
	ETagInBody             // its @odata.etag, as there is no header
	StrongETag             // the weak ETag that is shown, but without W/
	AnyETag                // an asterisk, though an ETag is shown
	RefusesETag            // nothing, though an ETag is shown
)

// Refusal is an error reply.
type Refusal struct {
	Status    int
	MessageID string
	Message   string // "" leaves it out
	AsObject  bool   // @Message.ExtendedInfo is one object, and not a list (iDRAC)
}

func (r Refusal) send(w http.ResponseWriter) {
	message := jsondoc.Object{"MessageId": r.MessageID}
	if r.Message != "" {
		message["Message"] = r.Message
	}
	var info any = []any{message}
	if r.AsObject {
		info = message
	}
	reply(w, r.Status, jsondoc.Object{"error": jsondoc.Object{
		"code":                  "Base.1.8.GeneralError",
		"message":               "See ExtendedInfo.",
		"@Message.ExtendedInfo": info,
	}})
}

func badRequest(messageID, message string) Refusal {
	return Refusal{Status: http.StatusBadRequest, MessageID: messageID, Message: message}
}

// SetQuirks makes the server's BMC behave like a vendor's.
func (s *Server) SetQuirks(quirks Quirks) { s.locked(func() { s.quirks = quirks }) }
