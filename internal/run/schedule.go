package run

// Schedule repeats a batch.
type Schedule struct {
	Name string `db:"name"`
	// Either Cron, in TimeZone, or Seconds says when.
	Cron     string `db:"cron"`
	TimeZone string `db:"time_zone"`
	Seconds  int64  `db:"seconds"`
	Request  string `db:"request"` // of the batch, in JSON
	Paused   bool   `db:"paused"`
	Deleted  bool   `db:"deleted"`

	// These are of the last time that it was due.
	LastDue   string `db:"last_due"` // the ID of that time's workflow, by which a repeat is known
	LastAt    Time   `db:"last_at"`
	LastBatch string `db:"last_batch"` // the newest that it has started
	LastNote  string `db:"last_note"`  // why it started none

	Version          int `db:"version"`
	DeliveredVersion int `db:"delivered"`
}

// TemporalID names the Temporal Schedule.
func (s Schedule) TemporalID() string { return "muster-batch-" + s.Name }
