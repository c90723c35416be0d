package native

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/boot/ramdisk"
	"muster/internal/run"
	"muster/internal/store"
)

// Boot serves what a machine fetches to boot. Firmware has no credentials.
type Boot struct {
	Files ramdisk.Server
	Store *store.Store
	Log   *slog.Logger
}

// Routes lists the files in the order in which they are fetched.
func (b Boot) Routes() []api.Route {
	return []api.Route{
		api.Get("/boot/inspect.ipxe", auth.Anyone, b.serve(b.Files.Script, run.StepBootScript, "the boot script")),
		api.Get("/boot/kernel", auth.Anyone, b.serve(b.Files.Kernel, run.StepKernel, "the kernel")),
		api.Get("/boot/ramdisk", auth.Anyone, b.serve(b.Files.Ramdisk, run.StepRamdisk, "the ramdisk")),
	}
}

func (b Boot) serve(send func(http.ResponseWriter, *http.Request) error, step, what string) api.Handler {
	return func(c *gin.Context) error {
		asked := run.Now()
		if err := send(c.Writer, c.Request); err != nil {
			return err
		}
		if mac := ramdisk.Fetcher(c.Request); mac != "" {
			// The machine goes on booting whatever becomes of the note, and may have hung up already.
			c.Writer.Flush()
			ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request.Context()), 2*time.Second)
			defer cancel()
			if err := b.Store.RecordBootStep(ctx, mac, run.Event{At: asked, Step: step, Message: mac + " fetched " + what}); err != nil {
				b.Log.Warn("a fetch is missing from the timeline", "mac", mac, "step", step, "error", err)
			}
		}
		return nil
	}
}
