package native

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/boot/media"
	"muster/internal/boot/ramdisk"
	"muster/internal/run"
)

// Boot serves what a machine fetches to boot. The routes are open, as firmware has no credentials.
type Boot struct {
	Files ramdisk.Server
	Media media.Server
	Store BootStepRecorder
	Log   *slog.Logger
}

// BootStepRecorder adds an event to the timeline of the run that a MAC belongs to.
type BootStepRecorder interface {
	RecordBootStep(ctx context.Context, mac string, event run.Event) error
}

// Routes lists the files in the order in which they are fetched.
func (b Boot) Routes() []api.Route {
	return []api.Route{
		api.Get("/boot/inspect.ipxe", auth.Anyone, b.serve(b.Files.Script, run.StepBootScript, "the boot script")),
		api.Get("/boot/kernel", auth.Anyone, b.serve(b.Files.Kernel, run.StepKernel, "the kernel")),
		api.Get("/boot/ramdisk", auth.Anyone, b.serve(b.Files.Ramdisk, run.StepRamdisk, "the ramdisk")),
		api.Get(run.MediaPath+":file", auth.Anyone, b.iso),
		api.Head(run.MediaPath+":file", auth.Anyone, b.iso),
	}
}

func (b Boot) iso(c *gin.Context) error {
	return b.Media.Send(c.Writer, c.Request, c.Param("file"), c.RemoteIP())
}

// serve sends a file, and records the download in the machine's timeline.
func (b Boot) serve(send func(http.ResponseWriter, *http.Request) error, step, what string) api.Handler {
	return func(c *gin.Context) error {
		requestedAt := run.Now()
		if err := send(c.Writer, c.Request); err != nil {
			return err
		}
		mac := ramdisk.Fetcher(c.Request)
		if mac == "" {
			return nil
		}
		c.Writer.Flush() // The machine need not wait for our database.
		b.record(c.Request.Context(), mac, run.Event{At: requestedAt, Step: step, Message: mac + " fetched " + what})
		return nil
	}
}

// record stores the event even if the machine has closed its connection. A failure is only logged.
func (b Boot) record(ctx context.Context, mac string, event run.Event) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := b.Store.RecordBootStep(ctx, mac, event); err != nil {
		b.Log.Warn("a fetch is missing from the timeline", "mac", mac, "step", event.Step, "error", err)
	}
}
