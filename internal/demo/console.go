package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// openConsole gives the console something to show, and says how to get in.
func (d *demo) openConsole(ctx context.Context) error {
	if err := d.addCustomers(ctx); err != nil {
		return err
	}
	link, err := d.portalLink(ctx)
	if err != nil {
		return fmt.Errorf("ask the API for a portal link: %w", err)
	}
	d.say("\n4. Three tenants now get a trickle of events, and two of their receivers have faults.")
	d.say("   The charts gain a bar each minute.\n")
	d.say("   Console       %s/console/", d.console)
	d.say("   Sign in with  %s", d.token)
	d.say("   acme's portal %s", link)
	return nil
}

func (d *demo) portalLink(ctx context.Context) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.console+"/api/v1/portal-links", strings.NewReader(`{"tenant": "acme", "expires_in": "24h"}`))
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+d.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("it answered %s", resp.Status)
	}
	var link struct{ URL string }
	err = json.NewDecoder(resp.Body).Decode(&link)
	return link.URL, err
}
