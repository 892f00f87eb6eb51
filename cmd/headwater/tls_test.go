package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// writeCertificate makes one for 127.0.0.1, and returns a browser that trusts it alone.
func writeCertificate(dir string) *http.Client {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: der}, "key.pem": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(must(x509.ParseCertificate(der)))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
}

func TestTLS(t *testing.T) {
	dir := t.TempDir()
	browser := writeCertificate(dir)
	running := startTestServer(t, "--tls-cert", dir+"/cert.pem", "--tls-key", dir+"/key.pem")
	base := running.public.String()
	response := must(browser.Post(base+"/session", "application/json", strings.NewReader(`{"token": "`+running.token+`"}`)))
	defer response.Body.Close()
	if c := response.Cookies()[0]; !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v", c)
	}
	if status, _ := fetch(t, http.DefaultClient, http.MethodGet, "http://"+running.public.Host+"/healthz", ""); status != http.StatusBadRequest {
		t.Errorf("plain HTTP answered %d", status)
	}
	if log := adminOf(t, running).try("SHELL", "default", "echo $HEADWATER_SERVER").Get("log").Str; !strings.Contains(log, "http://127.0.0.1:") {
		t.Errorf("a job cannot call back without the certificate: %s", log)
	}
	if status, _ := fetch(t, writeCertificate(dir), http.MethodGet, base+"/healthz", ""); status != http.StatusOK {
		t.Errorf("a renewed certificate gets %d", status)
	}
}

func TestAnotherSiteCannotOpenAWebSocket(t *testing.T) {
	running := startTestServer(t, "--public-url", "https://headwater.example")
	for origin, want := range map[string]int{"https://other.example": http.StatusForbidden, "https://headwater.example": http.StatusSwitchingProtocols} {
		request := must(http.NewRequest(http.MethodGet, running.local.String()+"/graphql", nil))
		for name, value := range map[string]string{
			"Origin": origin, "Authorization": "Bearer " + running.token, "Connection": "Upgrade", "Upgrade": "websocket",
			"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
		} {
			request.Header.Set(name, value)
		}
		response := must(http.DefaultClient.Do(request))
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s got %d", origin, response.StatusCode)
		}
	}
}
