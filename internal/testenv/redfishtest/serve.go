package redfishtest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"

	"muster/internal/platform/jsondoc"
)

// ServeHTTP answers one request, and logs it.
func (b *BMC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	query, _ := url.QueryUnescape(r.URL.RawQuery) // One that is malformed counts as none.
	request := Request{Method: r.Method, Path: key(r.URL.Path), Query: query, Body: string(body)}

	b.mu.Lock()
	answer := b.answer(request, r, w.Header())
	request.Status = answer.status
	if b.isLogin(request) {
		request.Body = ""
	}
	b.log = append(b.log, request)
	b.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // Only a client that has left can make this fail.
}

func isRead(r Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func (b *BMC) isLogin(r Request) bool { return r.Method == http.MethodPost && r.Path == b.logins }

func (b *BMC) isLogout(r Request) bool {
	return r.Method == http.MethodDelete && path.Dir(r.Path) == b.logins
}

// answer needs b.mu.
func (b *BMC) answer(request Request, r *http.Request, header http.Header) reply {
	replaced := b.replies[request.Path]
	isPublic := isRead(request) && request.Path == rootPath
	switch {
	case replaced.status >= http.StatusBadRequest:
		return replaced
	case b.isLogin(request):
		return b.login(request.Body, header)
	case !isPublic && !b.isAuthenticated(r):
		return refusal(http.StatusUnauthorized, "There is no valid session.")
	case b.isLogout(request):
		delete(b.sessions, request.Path)
		return reply{status: http.StatusNoContent}
	case isRead(request):
		return b.read(request.Path, r.URL.Query())
	}
	return reply{status: http.StatusNoContent}
}

func (b *BMC) login(body string, header http.Header) reply {
	var account struct{ UserName, Password string }
	err := json.Unmarshal([]byte(body), &account)
	if err != nil || account.UserName != Username || account.Password != Password {
		return refusal(http.StatusUnauthorized, "Wrong user name or password.")
	}
	session := b.logins + "/" + rand.Text()
	b.sessions[session] = rand.Text()
	header.Set("X-Auth-Token", b.sessions[session])
	header.Set("Location", session)
	return encode(http.StatusCreated, link{Path: session})
}

func (b *BMC) isAuthenticated(r *http.Request) bool {
	username, password, _ := r.BasicAuth()
	if username == Username && password == Password {
		return true
	}
	return slices.Contains(slices.Collect(maps.Values(b.sessions)), r.Header.Get("X-Auth-Token"))
}

func (b *BMC) read(path string, query url.Values) reply {
	expansion := query.Get("$expand")
	query.Del("$expand")
	if len(query) > 0 { // A further page of a collection is recorded with its query.
		rest, _ := url.QueryUnescape(query.Encode())
		path += "?" + rest
	}
	plain := b.find(path)
	if expansion == "" || !b.options.Expand {
		return plain
	}
	parsed, err := b.offer.Parse(expansion)
	if err != nil {
		return refusal(http.StatusBadRequest, err.Error())
	}
	resource := b.findObject(path)
	if resource == nil {
		return plain
	}
	return encode(http.StatusOK, parsed.Apply(resource, b.findObject))
}

func (b *BMC) find(path string) reply {
	if replaced, ok := b.replies[key(path)]; ok {
		return replaced
	}
	if body, ok := b.tree[key(path)]; ok {
		return reply{status: http.StatusOK, body: body}
	}
	return refusal(http.StatusNotFound, "The resource was not found.")
}

// findObject returns nil unless the path answers with a JSON object.
func (b *BMC) findObject(path string) jsondoc.Object {
	found := b.find(path)
	var resource jsondoc.Object
	if found.status != http.StatusOK || jsondoc.Decode(found.body, &resource) != nil {
		return nil
	}
	return resource
}

func refusal(status int, message string) reply {
	return encode(status, jsondoc.Object{"error": jsondoc.Object{"code": "Base.1.0.GeneralError", "message": message}})
}

func encode(status int, value any) reply {
	body, _ := json.Marshal(value) // It holds only what JSON can.
	return reply{status: status, body: body}
}
