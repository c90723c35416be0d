package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"muster/api"
	"muster/internal/auth"
	"muster/internal/platform/fault"
)

//go:embed templates static
var files embed.FS

// How often an open page asks for itself again.
const (
	slowly  = 5 * time.Second
	quickly = 2 * time.Second // for a run or a batch that is under way
)

// page is what the layout needs, and the data of its template.
type page struct {
	template string
	status   int // 200 if zero
	// redirect sends the browser on, in place of showing anything.
	redirect string

	Title   string
	Section string        // of the navigation
	Command string        // that gives the same
	Refresh time.Duration // 0 for a page that must hold still
	Search  string
	Data    any

	// These are filled in as the page is sent.
	Notice     string
	IsAdmin    bool
	HasLogout  bool
	IsLoggedIn bool
}

// templates has each page's template, by the name of its file.
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is well formed.
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return all
})

// show makes a handler of a page.
func (ui *Console) show(build func(*gin.Context) (page, error)) api.Handler {
	return func(c *gin.Context) error {
		p, err := build(c)
		if err != nil {
			return err
		}
		if p.redirect != "" {
			c.Redirect(http.StatusSeeOther, p.redirect)
			return nil
		}
		return ui.send(c, p)
	}
}

func (ui *Console) send(c *gin.Context, p page) error {
	p.Notice = noticeOf(c)
	p.IsAdmin = api.Role(c) == auth.Admin
	p.IsLoggedIn = api.Role(c) >= auth.Viewer
	p.HasLogout = ui.UsesTokens && p.status != http.StatusUnauthorized
	var html bytes.Buffer
	if err := templates()[p.template].Execute(&html, p); err != nil {
		return err
	}
	protect(c)
	c.Header("Cache-Control", "no-store") // The script keeps the ETag itself.
	if p.status != 0 || c.Request.Method != http.MethodGet {
		c.Data(max(p.status, http.StatusOK), "text/html; charset=utf-8", html.Bytes())
		return nil
	}
	sendUnlessKnown(c, "page.html", html.Bytes())
	return nil
}

// protect allows a page only our own scripts, styles and images, and lets no other site frame it.
func protect(c *gin.Context) {
	c.Header("Content-Security-Policy",
		"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "same-origin")
	c.Header("Cross-Origin-Resource-Policy", "same-origin")
}

// sendUnlessKnown answers 304 to a browser that has this content already. The name gives its type.
func sendUnlessKnown(c *gin.Context, name string, content []byte) {
	c.Header("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(c.Writer, c.Request, name, time.Time{}, bytes.NewReader(content))
}

func sendStatic(c *gin.Context) error {
	content, err := files.ReadFile("static/" + c.Param("file"))
	if err != nil {
		return fault.NotFound.Errorf("there is no such file")
	}
	protect(c)
	c.Header("Cache-Control", "no-cache")
	sendUnlessKnown(c, c.Param("file"), content)
	return nil
}

// offerFile makes the browser save the reply.
func offerFile(c *gin.Context, name, contentType string) {
	protect(c)
	c.Header("Cache-Control", "no-store")
	c.Header("Content-Type", contentType+"; charset=utf-8")
	c.Header("Content-Disposition", `attachment; filename="`+name+`"`)
}

type errorData struct {
	Message   string
	AsksToken bool
}

func (ui *Console) showError(c *gin.Context, status int, message string) {
	p := page{template: "error", status: status, Title: http.StatusText(status), Data: errorData{Message: message}}
	switch {
	case status == http.StatusUnauthorized:
		p.Title = "Log in"
		p.Data = errorData{Message: message, AsksToken: ui.UsesTokens}
	case status >= http.StatusInternalServerError && c.Request.Method == http.MethodGet:
		p.Refresh = slowly
	}
	if ui.send(c, p) != nil {
		c.String(status, "%s", message)
	}
}
