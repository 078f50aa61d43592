package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/outbox-relay/outbox-relay/admin"
	"github.com/outbox-relay/outbox-relay/admin/web"
	"github.com/outbox-relay/outbox-relay/admin/web/ui"
)

// named is the endpoint that the path names, and its page.
func (v *visit) named() (name, page string) {
	name = v.r.PathValue("name")
	return name, v.site.Link("endpoints", name)
}

func (v *visit) pause() error {
	name, page := v.named()
	if _, err := v.Admin.PauseEndpoint(v.r.Context(), name, ""); err != nil {
		return v.refused(page, err)
	}
	return v.done(page, "good", "Paused. Its deliveries are kept until you resume it.")
}

func (v *visit) resume() error {
	name, page := v.named()
	return job(v, "resume-endpoint", name, page, func(ctx context.Context, p admin.Progress) (admin.Resumed, error) {
		return v.Admin.ResumeEndpoint(ctx, name, false, p)
	}, func(r admin.Resumed) []string {
		if r.CaughtUp == nil {
			return []string{"Resumed."}
		}
		return append([]string{"Resumed, with " + deliveries(r.CaughtUp.Revived+r.CaughtUp.Missed) + " that it had missed."}, r.CaughtUp.Notes...)
	})
}

func (v *visit) remove() error {
	name, _ := v.named()
	return job(v, "remove-endpoint", name, v.site.Link("endpoints"), web.Work(v.Admin.RemoveEndpoint, name), func(r admin.Removed) []string {
		return []string{fmt.Sprintf("Removed %s, and %s that had not finished.", name, deliveries(r.Deliveries))}
	})
}

func (v *visit) test() error {
	name, page := v.named()
	t, err := v.Admin.TestEndpoint(v.r.Context(), name, admin.Sample{}, v.Default())
	took := ui.Millis(int(t.DurationMS))
	switch {
	case err != nil:
		return v.refused(page, err)
	case t.OK:
		return v.done(page, "good", fmt.Sprintf("The test event was accepted with status %d, in %s.", *t.StatusCode, took))
	}
	return v.done(page, "bad", fmt.Sprintf("The test event failed after %s: %s", took, t.Error), t.Response)
}

func (v *visit) rotate() error {
	name, page := v.named()
	saved, err := v.Admin.RotateSecret(v.r.Context(), name, admin.Rotation{Grace: admin.UsualGrace})
	if err != nil {
		return v.refused(page, err)
	}
	return v.showSecret(saved)
}

// showSecret answers the POST itself, so that the secret is in no cookie or address.
func (v *visit) showSecret(saved admin.Saved) error {
	return v.show(http.StatusOK, "secret", "Signing secret of "+saved.Name, saved)
}
