package console

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/platform/fault"
)

// logIn keeps a Keystone token in a cookie. It is checked on every request, as the API's header is.
func (ui *Console) logIn(c *gin.Context) error {
	if !ui.UsesTokens {
		return fault.Invalid.Errorf("this service takes no tokens")
	}
	form, err := readForm(c)
	if err != nil {
		return err
	}
	cookie := tokenCookie(c, strings.TrimSpace(form.Get("token")))
	const largestCookie = 4000
	if cookie.Value == "" || len(cookie.Value) > largestCookie || cookie.Valid() != nil {
		return fault.Unauthorized.Errorf("that is not a token")
	}
	http.SetCookie(c.Writer, cookie)
	c.Redirect(http.StatusSeeOther, "/ui/")
	return nil
}

func logOut(c *gin.Context) error {
	cookie := tokenCookie(c, "")
	cookie.MaxAge = -1
	http.SetCookie(c.Writer, cookie)
	c.Redirect(http.StatusSeeOther, "/ui/")
	return nil
}

func tokenCookie(c *gin.Context, token string) *http.Cookie {
	return &http.Cookie{
		Name: auth.TokenCookie, Value: token, Path: auth.TokenCookiePath,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(api.BaseURL(c), "https:"),
	}
}
