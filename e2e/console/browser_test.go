package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"muster/e2e/harness"
	"muster/internal/testenv/needs"
)

var shots = flag.String("shots", "", "a directory for a screenshot of every page: light, dark and on a phone")

// browser is one tab of a real Chromium.
type browser struct {
	t    testing.TB
	ctx  context.Context
	base string
	axe  string

	mu     sync.Mutex
	errors []string // of the browser's console
}

func newBrowser(t testing.TB, base string) *browser {
	axe, err := os.ReadFile(needs.Checkout("bin", "axe-core", "axe.min.js"))
	if err != nil {
		needs.Missing(t, "axe-core (make deps)")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs.Program(t, "chromium", "chromium")),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	b := &browser{t: t, ctx: ctx, base: base, axe: string(axe)}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning || message.IsException() {
				b.mu.Lock()
				b.errors = append(b.errors, message.String())
				b.mu.Unlock()
			}
		}
	}()
	b.look(desktop)
	return b
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	b.must(err)
	return value
}

type screen struct {
	name          string
	width, height int64
	scheme        string
}

var (
	desktop = screen{"light", 1280, 800, "light"}
	dark    = screen{"dark", 1280, 800, "dark"}
	phone   = screen{"phone", 390, 800, "dark"}
)

func (b *browser) look(s screen) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, chromedp.EmulateViewport(s.width, s.height)))
	scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme})
	b.must(err)
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// control finds a link or a button by its text, outside the navigation.
func control(text string) string {
	return fmt.Sprintf(`(//main//a|//main//button|//header//button)[normalize-space()=%s]`, strconv.Quote(text))
}

// follow clicks on a link or a button, and waits for the next page.
func (b *browser) follow(text string) {
	b.t.Helper()
	b.leaveBy(chromedp.Click(control(text)))
}

func (b *browser) leaveBy(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, step); err != nil {
		b.t.Fatalf("%v, on this page:\n%s", err, b.text("body"))
	}
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// text returns what an element shows, on one line. It is empty if there is no such element.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](b, fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector))), " ")
}

func (b *browser) shows(selector string, parts ...string) {
	b.t.Helper()
	harness.Contains(b.t, b.text(selector), parts...)
}

// await waits for the page to come to show a text by itself.
func (b *browser) await(selector, text string) {
	b.t.Helper()
	harness.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, text), func() bool { return strings.Contains(b.text(selector), text) })
}

// noErrors fails on any error in the browser's console so far, but those that match what is expected.
func (b *browser) noErrors(expected string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, text := range b.errors {
		if expected == "" || !regexp.MustCompile(expected).MatchString(text) {
			b.t.Errorf("in the browser's console: %s", text)
		}
	}
	b.errors = nil
}

const runAxe = `axe.run({resultTypes: ["violations"], preload: false}).then(result => result.violations
	.filter(v => ["serious", "critical"].includes(v.impact))
	.map(v => v.id + ": " + v.nodes.slice(0, 3).map(n => n.html + " " + n.failureSummary).join("; ")))`

// check looks at the page as it is, in light on a desktop and in dark on a phone.
func (b *browser) check(name string) {
	b.t.Helper()
	evaluate[bool](b, b.axe+"; true")
	for _, s := range []screen{phone, desktop} {
		b.look(s)
		for _, violation := range evaluate[[]string](b, runAxe) {
			b.t.Errorf("%s, %s: %s", name, s.name, violation)
		}
		if evaluate[bool](b, "document.documentElement.scrollWidth > document.documentElement.clientWidth") {
			b.t.Errorf("%s, %s: the page is wider than the screen", name, s.name)
		}
	}
	b.photograph(name)
}

func (b *browser) photograph(name string) {
	b.t.Helper()
	if *shots == "" {
		return
	}
	for _, s := range []screen{phone, dark, desktop} {
		b.look(s)
		b.saveScreenshot(filepath.Join(*shots, name+"-"+s.name+".png"), s.width, 1500)
	}
	b.look(desktop)
}

// saveScreenshot takes the top of the page.
func (b *browser) saveScreenshot(path string, width, greatestHeight int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, min(evaluate[int64](b, "Math.ceil(document.body.getBoundingClientRect().height)"), greatestHeight)))
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	b.must(err)
	b.must(os.WriteFile(path, picture, 0o644))
}
