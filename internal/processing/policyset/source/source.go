// Package source fetches policies from a directory or a git repository.
package source

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"muster/internal/config"
	"muster/policies"
)

// Revision is the policies as a source holds them at one time.
type Revision struct {
	ID    string // a commit, or the digest of a directory's files
	Files policies.Files
}

// Source is the configured directory or repository. It is not safe for concurrent use.
type Source struct {
	settings config.Policies

	refs   string // what the git remote advertised when latest was fetched
	latest Revision
}

// New returns the source that the settings name, without reading it.
func New(settings config.Policies) *Source {
	if settings.Source == config.NoPolicies {
		settings.Source = ""
	}
	settings.Subdir = strings.Trim(path.Clean("/"+settings.Subdir), "/")
	return &Source{settings: settings}
}

var (
	userInfo = regexp.MustCompile(`(https?://)[^/\s]+@|(://)[^/\s:]*:[^/\s]+@`)
	scpLike  = regexp.MustCompile(`^[\w.-]+@[\w.-]+:`)
)

// withoutCredentials removes user and password from the URLs in text. The user is often a token.
func withoutCredentials(text string) string { return userInfo.ReplaceAllString(text, "${1}${2}") }

// String names the source without its credentials. It is empty if none is set.
func (s *Source) String() string {
	if s.settings.Source == "" {
		return ""
	}
	name := withoutCredentials(s.settings.Source)
	if s.settings.Ref != "" {
		name += " at " + s.settings.Ref
	}
	if s.settings.Subdir != "" {
		name += " in " + s.settings.Subdir
	}
	return name
}

// Fetch returns what the source holds now. With no source set, that is the zero Revision.
func (s *Source) Fetch(ctx context.Context) (revision Revision, err error) {
	switch {
	case s.settings.Source == "":
		return Revision{}, nil
	case s.settings.Source == "examples":
		revision, err = read(policies.Examples())
	case s.IsGit():
		revision, err = s.fetchGit(ctx)
	default:
		revision, err = readWhenStable(ctx, filepath.Join(s.settings.Source, s.settings.Subdir))
	}
	if err != nil {
		return Revision{}, err
	}
	// An unmounted volume looks like this, and would have every effect undone.
	if !revision.Files.Judges() {
		return Revision{}, fmt.Errorf("%s holds no .rego file and no expectations; to run without policies, set policies.source=none", s)
	}
	return revision, nil
}

// IsGit reports whether the source is a git repository rather than a directory.
func (s *Source) IsGit() bool {
	location := s.settings.Source
	_, errHead := os.Stat(filepath.Join(location, "HEAD"))
	_, errObjects := os.Stat(filepath.Join(location, "objects"))
	isBare := errHead == nil && errObjects == nil
	return isBare || s.settings.Ref != "" || strings.Contains(location, "://") || scpLike.MatchString(location)
}

func read(dir fs.FS) (Revision, error) {
	files, err := policies.ReadFiles(dir)
	return Revision{ID: files.Digest(), Files: files}, err
}

// readWhenStable reads until two readings are equal, so as not to load half of a copy in progress.
func readWhenStable(ctx context.Context, dir string) (Revision, error) {
	const pause = 100 * time.Millisecond
	var last Revision
	for {
		revision, err := read(os.DirFS(dir))
		if err != nil {
			return Revision{}, fmt.Errorf("reading %s: %w", dir, err)
		}
		if last.Files != nil && maps.Equal(revision.Files, last.Files) {
			return revision, nil
		}
		last = revision
		select {
		case <-ctx.Done():
			return Revision{}, fmt.Errorf("waiting for %s to stop changing: %w", dir, ctx.Err())
		case <-time.After(pause):
		}
	}
}
