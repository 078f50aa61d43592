package ui

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Key signs text, so that any replica that has the same secret can trust it. It hides nothing.
type Key []byte

// derive makes a key that is good for one purpose alone. No token has a space, so none gives it away.
func (k Key) derive(purpose string) Key { return Key(k.mac("key for " + purpose)) }

func (k Key) mac(text string) string {
	h := hmac.New(sha256.New, k)
	h.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(h.Sum(nil))
}

// Sign makes a token, fit for a cookie or a URL, that Open takes until the given time.
func (k Key) Sign(text string, until time.Time) string {
	signed := base64.RawURLEncoding.EncodeToString([]byte(text)) + "." + strconv.FormatInt(until.Unix(), 10)
	return signed + "." + k.mac(signed)
}

// Open returns a token's text, if this key signed it and it has not expired.
func (k Key) Open(token string, now time.Time) (text string, ok bool) {
	parts := strings.SplitN(token, ".", 3)
	if len(parts) != 3 || !hmac.Equal([]byte(parts[2]), []byte(k.mac(parts[0]+"."+parts[1]))) {
		return "", false
	}
	// Both were written by Sign.
	decoded, _ := base64.RawURLEncoding.DecodeString(parts[0])
	if until, _ := strconv.ParseInt(parts[1], 10, 64); now.Unix() >= until {
		return "", false
	}
	return string(decoded), true
}

// SetCookie sets a cookie for the site's path alone. An empty value removes it.
func (s *Site) SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	c := &http.Cookie{
		Name: name, Value: value, Path: s.base + "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Not Strict, so that a link from an alert or from the application finds the session.
		SameSite: http.SameSiteLaxMode,
		// TLS usually ends at a proxy. A form's Origin tells of it even where the proxy does not.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
	if value == "" {
		c.MaxAge = -1
	}
	http.SetCookie(w, c)
}

// Cookie is a cookie's value, or empty.
func Cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

const (
	noticeCookie = "outbox_notice"
	noticeLife   = time.Minute
	// noticeBytes fits a cookie's 4 KiB, once it is encoded.
	noticeBytes = 2500
)

// Redirect ends a form's action. The next page finds the notice with TakeNotice, so it must hold no secret.
func (s *Site) Redirect(w http.ResponseWriter, r *http.Request, k Key, to string, n Notice) {
	text := n.Tone + "\n" + strings.Join(n.Lines, "\n")
	if len(text) > noticeBytes {
		text = strings.ToValidUTF8(text[:noticeBytes], "") + "…"
	}
	s.SetCookie(w, r, noticeCookie, k.forNotices().Sign(text, time.Now().Add(noticeLife)), noticeLife)
	http.Redirect(w, r, to, http.StatusSeeOther)
}

// TakeNotice returns what Redirect left, once, or nil.
func (s *Site) TakeNotice(w http.ResponseWriter, r *http.Request, k Key) *Notice {
	text, ok := k.forNotices().Open(Cookie(r, noticeCookie), time.Now())
	if !ok || IsRefresh(r) {
		return nil
	}
	s.SetCookie(w, r, noticeCookie, "", 0)
	lines := strings.Split(text, "\n")
	return &Notice{lines[0], lines[1:]}
}

// forNotices keeps a notice, whose text a visitor can steer, from passing as a session.
func (k Key) forNotices() Key { return k.derive("notice") }
