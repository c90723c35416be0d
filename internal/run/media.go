package run

// The timeline steps of a boot by virtual media, in their order.
const (
	StepInsertMedia = "insert-media"
	StepFetchMedia  = "fetch-media"
	StepEjectMedia  = "eject-media"
)

// Media is the ISO of a run that boots by virtual media. The zero Media is a run that does not.
type Media struct {
	RunID string `db:"run_id"`
	// File ends the ISO's URL. It cannot be guessed, and stays out of histories, timelines and logs.
	File string `db:"file"`
	// BaseURL is where the BMC reaches Muster.
	BaseURL string `db:"base_url"`

	Arch          string `db:"arch"`           // empty if the node does not say
	BootMAC       string `db:"boot_mac"`       // likewise
	AddressParams string `db:"address_params"` // the kernel parameters of a static address; empty for DHCP

	// OwesEject is committed before the insert, and cleared once the BMC has been seen without the ISO.
	OwesEject bool `db:"owes_eject"`
	Fetched   bool `db:"fetched"`
}

// MediaPath is where an ISO is served, before its File.
const MediaPath = "/boot/media/"

// Exists is false for the zero Media.
func (m Media) Exists() bool { return m.File != "" }

// URL is what the BMC is given.
func (m Media) URL() string { return m.BaseURL + MediaPath + m.File }
