package run

// Level says how much an event matters.
type Level string

// The levels of event.
const (
	Info    Level = "info"
	Retry   Level = "retry"
	Warning Level = "warning"
	Error   Level = "error"
)

// Event is one line of a run's timeline.
type Event struct {
	At      Time   `db:"at"`    // now, if zero
	Level   Level  `db:"level"` // Info, if empty
	Step    string `db:"step"`
	Message string `db:"message"`
}

// StepQueued is the timeline step of a run that waits for its turn to power on.
const StepQueued = "queued"

// The timeline steps for the boot files that we serve, in the order a machine fetches them.
const (
	StepBootScript = "boot-script"
	StepKernel     = "kernel"
	StepRamdisk    = "ramdisk"
)

// StepNetwork is the timeline step of an attach to the inspection network, or of a detach.
const StepNetwork = "network"

// StepHealth is the timeline step that says that a node has findings.
const StepHealth = "health"

// CallerBoots is the event that ends a start with manage_boot=false.
var CallerBoots = Event{Step: "waiting", Message: "waiting for the ramdisk; the caller boots the machine"}
