package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/config"
	"muster/internal/processing/policyset/source"
	"muster/internal/testenv/gittest"
	"muster/policies"
)

func fetches(t *testing.T, s *source.Source, want source.Revision) {
	t.Helper()
	got, err := s.Fetch(t.Context())
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%s: %v (-want +got)\n%s", s, err, diff)
	}
}

func TestGitByRefAndSubdirectory(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Push(map[string]string{"site/a.rego": "one", "site/d/x.yaml": "", "site/README.md": "-", "site/.ci.yaml": "-", "b.rego": "-"})
	repo.Git("tag", "--annotate", "--message=v1", "v1")
	old := source.Revision{ID: first, Files: policies.Files{"a.rego": "one", "d/x.yaml": ""}}
	following := source.New(config.Policies{Source: repo.Path, Subdir: "site/"})
	fetches(t, following, old)

	second := repo.Push(map[string]string{"site/a.rego": "two\n"})
	fetches(t, following, source.Revision{ID: second, Files: policies.Files{"a.rego": "two\n", "d/x.yaml": ""}})
	for _, ref := range []string{"v1", first} {
		fetches(t, source.New(config.Policies{Source: "file://" + repo.Path, Ref: ref, Subdir: "site"}), old)
	}
}

func TestDirectoryAsAConfigMapMountsIt(t *testing.T) {
	dir := gittest.Write(t, t.TempDir(), map[string]string{"..data/a.rego": "one"})
	if err := os.Symlink("..data/a.rego", filepath.Join(dir, "a.rego")); err != nil {
		t.Fatal(err)
	}
	files := policies.Files{"a.rego": "one"}
	fetches(t, source.New(config.Policies{Source: dir}), source.Revision{ID: files.Digest(), Files: files})
}

func TestFetchSaysWhatIsWrong(t *testing.T) {
	repo := gittest.New(t)
	if err := os.Symlink("../a.rego", filepath.Join(repo.Work, "link.rego")); err != nil {
		t.Fatal(err)
	}
	repo.Push(map[string]string{"docs/README.md": "-"})
	for want, settings := range map[string]config.Policies{
		"no such file":                   {Source: filepath.Join(t.TempDir(), "absent")},
		"holds no .rego file":            {Source: t.TempDir()},
		"in docs holds no .rego file":    {Source: repo.Path, Subdir: "docs"},
		"policies.subdir is not":         {Source: repo.Path, Subdir: "absent"},
		"couldn't find remote ref other": {Source: repo.Path, Ref: "other"},
		"link.rego is a symbolic link":   {Source: repo.Path},
		"git ls-remote":                  {Source: "file://" + repo.Path + "-absent"},
	} {
		if _, err := source.New(settings).Fetch(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", settings, err, want)
		}
	}
}

func TestNameHidesCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:hunter2@git.example/p.git": "https://git.example/p.git",
		"https://hunter2@git.example/p.git":    "https://git.example/p.git",
		"ssh://git@git.example/p.git":          "ssh://git@git.example/p.git",
	} {
		if got := source.New(config.Policies{Source: url}).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
