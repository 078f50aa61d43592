package portal

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

func (v *visit) test() error {
	a, err := v.tenant.Test(v.ctx(), v.name)
	if err != nil {
		return err
	}
	if a.OK {
		return v.done(v.at(), "good", fmt.Sprintf("The test was delivered: %s in %s. Tests are not listed among the attempts.", a.Outcome, ui.Millis(a.DurationMS)))
	}
	lines := []string{fmt.Sprintf("The test failed: %s. %s", a.Outcome, a.Advice)}
	// In a notice, backticks mark code.
	if response := strings.Join(strings.Fields(strings.ReplaceAll(a.Response, "`", "'")), " "); response != "" {
		lines = append(lines, "Your server answered: `"+response+"`")
	}
	return v.done(v.at(), "bad", lines...)
}

func (v *visit) pause() error {
	if err := v.tenant.Pause(v.ctx(), v.name); err != nil {
		return err
	}
	return v.done(v.at(), "") // the page says so itself
}

func (v *visit) resume() error {
	if err := v.tenant.Resume(v.ctx(), v.name); err != nil {
		return err
	}
	return v.done(v.at(), "good", "The endpoint is active again. What it missed is on its way.")
}

func (v *visit) remove() error {
	if err := v.tenant.Remove(v.ctx(), v.name); err != nil {
		return err
	}
	return v.done(v.site.Link(), "good", "The endpoint was removed.")
}

func (v *visit) replayFailed() error {
	n, err := v.tenant.ReplayFailed(v.ctx(), v.name)
	switch {
	case err != nil:
		return err
	case n == 0:
		return v.done(v.at("failed"), "warn", "There was nothing that could be sent again.")
	}
	return v.done(v.at(), "good", english.Plural(int(n), "event", "")+" will be sent again.")
}

func (v *visit) replayEvent() error {
	id := v.r.PathValue("id")
	if err := v.tenant.ReplayEvent(v.ctx(), v.name, id); err != nil {
		return err
	}
	next := v.at("events", id)
	if _, err := v.tenant.Event(v.ctx(), v.name, id); err != nil {
		next = v.at() // one that was never tried has no page while it waits
	}
	return v.done(next, "good", "The event will be sent again, with the same id.")
}
