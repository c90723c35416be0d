package secret_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"muster/internal/platform/secret"
)

func TestMaskTextFollowsItsGrammar(t *testing.T) {
	assignment := regexp.MustCompile(`(?i)((?:passw(?:or)?d|pwd|rootpw|passphrase|secret|token)(?:[_-]?(?:hash|key))?=)("[^"]*"|'[^']*'|[^\s"]+)`)
	userInfo := regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s"]+@`)
	pieces := []string{"=", "=", "=", "://", "://", ":", ":", "@", "@", "/", " ", "\n", `"`, "'", "_", "-", "x", "é",
		"PassWord", "passwd", "pwd", "rootpw", "passphrase", "SECRET", "token", "hash", "Key"}
	random := rand.New(rand.NewPCG(1, 2))
	masked := 0
	for range 50_000 {
		var text string
		for range random.IntN(16) {
			text += pieces[random.IntN(len(pieces))]
		}
		want := userInfo.ReplaceAllString(assignment.ReplaceAllString(text, "${1}"+secret.Masked), "${1}"+secret.Masked+"@")
		if got := secret.MaskText(text); got != want {
			t.Fatalf("MaskText(%q) = %q, want %q", text, got, want)
		}
		if want != text {
			masked++
		}
	}
	if masked < 1000 {
		t.Errorf("only %d of the texts held a secret", masked)
	}
}

func BenchmarkMaskTextOf16MiB(b *testing.B) {
	for _, piece := range []string{"=", "=@", "pwd=x ", "://a:b@", "pwd='"} {
		text := strings.Repeat(piece, 16<<20/len(piece))
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				secret.MaskText(text)
			}
		})
	}
}
