package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"muster/internal/bmc/protocol"
	"muster/internal/platform/fault"
	"muster/internal/platform/retry"
)

// iDRAC may answer an insert with 500 just after an eject.
const (
	insertAttempts = 4
	insertPause    = 3 * time.Second
)

// insertion is the body of an insert. Only Image is sent at first, as some BMCs refuse what others demand.
type insertion struct {
	Image                string
	Inserted             bool   `json:",omitempty"`
	WriteProtected       bool   `json:",omitempty"`
	TransferProtocolType string `json:",omitempty"`
	TransferMethod       string `json:",omitempty"`
	UserName             string `json:",omitempty"`
	Password             string `json:",omitempty"`
}

// completedFor adds the parameters that a refusal names.
func (i insertion) completedFor(refused *refusal) insertion {
	if refused.names("TransferProtocolType") {
		scheme, _, _ := strings.Cut(i.Image, ":")
		i.TransferProtocolType = strings.ToUpper(scheme)
	}
	if refused.names("TransferMethod") {
		i.TransferMethod = "Stream"
	}
	if refused.names("UserName") || refused.names("Password") {
		i.UserName = "none" // Muster asks for neither.
		i.Password = "none"
	}
	i.Inserted = i.Inserted || refused.names("Inserted")
	i.WriteProtected = i.WriteProtected || refused.names("WriteProtected")
	return i
}

// InsertMedia implements protocol.MediaSession.
func (s *session) InsertMedia(ctx context.Context, url string) (string, error) {
	s.hide(path.Base(url))
	all, err := s.cdSlots(ctx)
	if err != nil {
		return "", err
	}
	usable, err := s.slotsForURL(ctx, all)
	if err != nil {
		return "", err
	}
	// The machine might boot another disc in place of ours. One that looks like ours may be a stale reading.
	for _, drive := range all {
		if err := s.eject(ctx, drive); err != nil {
			return "", err
		}
	}
	if err := ctx.Err(); err != nil {
		return "", fault.Unavailable.Errorf("stopped before the insert: %w", err)
	}
	// A BMC takes a while to mount an image. If an abort cut that wait short, the eject
	// that follows could find the slot still empty, and leave the ISO to land after it.
	return s.insertIntoAny(context.WithoutCancel(ctx), usable, url)
}

// insertIntoAny tries each slot. If every one refuses, the first refusal is the one to tell.
func (s *session) insertIntoAny(ctx context.Context, usable []*slot, url string) (string, error) {
	var firstRefusal error
	for _, drive := range usable {
		err := s.insert(ctx, drive, url)
		if err == nil {
			return s.client.quote(drive.id()), s.awaitInserted(ctx, drive, url)
		}
		if !mayTakeAnotherPatch(err) {
			return "", s.client.explain("insert the ISO", err)
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	err := s.client.explain("insert the ISO", firstRefusal)
	if errors.Is(err, fault.Invalid) {
		err = fmt.Errorf("%w; %s", err, checkMediaURL)
	}
	return "", err
}

const checkMediaURL = "check that the BMC can reach boot.media_url"

// hide keeps an ISO's name out of errors, since whoever knows it can fetch the ISO.
func (s *session) hide(file string) {
	token := strings.TrimSuffix(file, ".iso")
	if !slices.Contains(s.client.secrets, token) {
		s.client.secrets = append(s.client.secrets, token)
	}
}

// insert returns the BMC's refusal as it is.
func (s *session) insert(ctx context.Context, drive *slot, url string) error {
	body := insertion{Image: url, Inserted: drive.hasNoActions(), WriteProtected: drive.hasNoActions()}
	failures := 0
	for {
		err := s.writeSlot(ctx, drive, drive.Actions.Insert.Target, body)
		refused, isRefusal := errors.AsType[*refusal](err)
		if !isRefusal {
			return err
		}
		if completed := body.completedFor(refused); completed != body && mayTakeAnotherPatch(err) {
			body = completed
			continue
		}
		failures++
		if refused.status != http.StatusInternalServerError || failures == insertAttempts {
			return err
		}
		time.Sleep(min(insertPause, s.settings.BusyTimeout))
	}
}

// writeSlot posts a body to an action's target. Without one, it patches the slot.
func (s *session) writeSlot(ctx context.Context, drive *slot, target string, content any) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	if target != "" {
		_, err = s.write(ctx, request{method: http.MethodPost, link: target, body: body}, "", nil)
		return err
	}
	fresh, err := s.readSlot(ctx, drive.path) // Any write since may have changed its ETag.
	if err != nil {
		return err
	}
	_, err = s.write(ctx, request{method: http.MethodPatch, link: drive.path, body: body}, fresh.etag, nil)
	return err
}

func (s *session) awaitInserted(ctx context.Context, drive *slot, url string) error {
	pauses := retry.Policy{FirstPause: 100 * time.Millisecond, LongestPause: 2 * time.Second, Limit: s.settings.PowerTimeout}
	shown, err := pauses.Poll(ctx, func() (bool, error) {
		fresh, err := s.readSlot(ctx, drive.path)
		if err != nil && fault.KindOf(err).Retryable() {
			return false, nil // A BMC may stall while it mounts the image.
		}
		return fresh.holds(path.Base(url)), err
	})
	switch {
	case shown:
		return nil
	case err != nil:
		return err
	}
	return fault.Invalid.Errorf("the BMC at %s accepted the ISO, but does not show it as inserted within %s (bmc.power_timeout); %s",
		s.root.Host, s.settings.PowerTimeout, checkMediaURL)
}

// EjectMedia implements protocol.MediaSession.
func (s *session) EjectMedia(ctx context.Context, files []string) (held bool, err error) {
	for _, file := range files {
		s.hide(file)
	}
	slots, err := s.cdSlots(ctx)
	if protocol.NoVirtualMedia.Marks(err) {
		return false, nil // Then nothing was inserted.
	}
	if err != nil {
		return false, err
	}
	for _, drive := range slots {
		if !slices.ContainsFunc(files, drive.holds) {
			continue
		}
		held = true
		if err := s.eject(ctx, drive); err != nil {
			return held, err
		}
	}
	return held, nil
}

// ejection empties a slot that has no actions.
type ejection struct {
	Image    *string // null
	Inserted bool
}

// eject empties a slot. A refusal does not matter if the slot is empty after it.
func (s *session) eject(ctx context.Context, drive *slot) error {
	if !drive.Inserted {
		return nil
	}
	var err error
	if drive.hasNoActions() {
		err = s.writeSlot(ctx, drive, "", ejection{})
	} else {
		target := cmp.Or(drive.Actions.Eject.Target, drive.path+"/Actions/VirtualMedia.EjectMedia")
		err = s.writeSlot(ctx, drive, target, struct{}{}) // iLO refuses an eject without a body.
	}
	if statusOf(err) == 0 {
		return err
	}
	if fresh, readErr := s.readSlot(ctx, drive.path); readErr == nil && !fresh.Inserted {
		return nil
	}
	return s.client.explain("eject the disc in slot "+s.client.quote(drive.id()), err)
}
