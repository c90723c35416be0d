package production_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	. "muster/e2e/harness"
)

// identity is a self-signed certificate for 127.0.0.1, which serves as its own CA and as a client's too.
type identity struct {
	certFile, keyFile string
	pair              tls.Certificate
	pool              *x509.CertPool
}

func newIdentity(t *testing.T) identity {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	id := identity{
		certFile: WriteFile(t, "cert.pem", string(certPEM)), pool: x509.NewCertPool(),
		keyFile: WriteFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
		pair:    tls.Certificate{Certificate: [][]byte{cert}, PrivateKey: private},
	}
	id.pool.AppendCertsFromPEM(certPEM)
	return id
}

// testMutualTLS puts a TLS front that demands a client certificate before the real Temporal.
func testMutualTLS(t *testing.T, top *Topology) {
	id := newIdentity(t)
	front, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{id.pair}, ClientCAs: id.pool, ClientAuth: tls.RequireAndVerifyClientCert, NextProtos: []string{"h2"},
	})
	check(t, err)
	defer front.Close()
	go func() {
		for client, err := front.Accept(); err == nil; client, err = front.Accept() {
			if server, err := net.Dial("tcp", top.TemporalAddress); err == nil {
				go func() { _, _ = io.Copy(server, client); server.Close() }()
				go func() { _, _ = io.Copy(client, server); client.Close() }()
			}
		}
	}()
	secured := *top
	secured.T, secured.Flags = t, append(top.Flags[:len(top.Flags):len(top.Flags)], Set("temporal.address="+front.Addr().String(), "temporal.ca_file="+id.certFile, "temporal.namespace=lab")...)

	address := FreeAddress(t)
	anonymous := secured.StartRole("worker", "", "api.health_listen="+address)
	Eventually(t, "a refusal", func() bool { return strings.Contains(anonymous.Output(), "cannot poll Temporal") })
	Contains(t, string(Expect(t, http.StatusServiceUnavailable, http.MethodGet, "http://"+address+"/readyz", nil).Body), `"temporal":false`)
	anonymous.Kill()

	secured.Flags = append(secured.Flags, Set("temporal.cert_file="+id.certFile, "temporal.key_file="+id.keyFile)...)
	Contains(t, secured.Muster("migrate").OK(t), "namespace lab is ready")
	worker := secured.StartRole("worker", "", "api.health_listen="+address)
	AwaitReady(t, worker.Process, "http://"+address)
}

func TestTLSAndBasicAuth(t *testing.T) {
	id, users := newIdentity(t), ""
	for _, user := range []string{"admin", "viewer"} {
		hash, err := bcrypt.GenerateFromPassword([]byte(user+"-password"), bcrypt.MinCost)
		check(t, err)
		users += user + ":" + strings.Replace(string(hash), "$2a$", "$2y$", 1) + "\n"
	}
	ours, ironics := FreeAddress(t), FreeAddress(t)
	dev := Start(t, append([]string{Muster(t), "dev", "--data", t.TempDir()}, Set(
		"api.introspection_listen="+ours, "api.baremetal_listen="+ironics, "temporal.address=127.0.0.1:0", "temporal.ui_listen=127.0.0.1:0",
		"api.cert_file="+id.certFile, "api.key_file="+id.keyFile,
		"auth.strategy=basic", "auth.readers=viewer", "auth.htpasswd_file="+WriteFile(t, "htpasswd", users))...)...)
	Client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: id.pool}
	AwaitReady(t, dev, "https://"+ours)
	Expect(t, http.StatusBadRequest, http.MethodGet, "http://"+ours, nil)

	as := func(user, password string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	}
	for _, url := range []string{"https://" + ours + "/v1/introspection", "https://" + ironics + "/v1/nodes", "https://" + ours + "/metrics"} {
		Contains(t, Expect(t, http.StatusUnauthorized, http.MethodGet, url, nil).Header.Get("WWW-Authenticate"), "Basic")
		Expect(t, http.StatusOK, http.MethodGet, url, nil, as("viewer", "viewer-password"))
		Expect(t, http.StatusUnauthorized, http.MethodGet, url, nil, as("viewer", "admin-password"))
	}
	Contains(t, string(Expect(t, http.StatusOK, http.MethodGet, "https://"+ironics, nil).Body), "https://"+ironics+"/v1")
	Expect(t, http.StatusBadRequest, http.MethodPost, "https://"+ours+"/v1/continue", `{}`)

	cli := func(user string, args ...string) Result {
		env := []string{"MUSTER_URL=https://" + ours, "MUSTER_CA_FILE=" + id.certFile, "MUSTER_USER=" + user, "MUSTER_PASSWORD=" + user + "-password"}
		return Run(t, env, append([]string{Muster(t)}, args...)...)
	}
	add := []string{"node", "add", "n1", "--driver", "fake-hardware"}
	Contains(t, cli("stranger", add...).Stderr, "MUSTER_USER")
	Contains(t, cli("viewer", add...).Stderr, "role does not allow")
	cli("admin", add...).OK(t)
	Contains(t, cli("viewer", "node", "list").OK(t), "n1")
}
