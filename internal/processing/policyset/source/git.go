package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"muster/policies"
)

// fetchGit asks the remote for its refs, and fetches only if they have moved.
func (s *Source) fetchGit(ctx context.Context) (Revision, error) {
	url, ref := s.settings.Source, cmp.Or(s.settings.Ref, "HEAD")
	refs, err := git(ctx, "", "", "ls-remote", "--", url, ref)
	if err != nil {
		return Revision{}, err
	}
	if s.latest.ID != "" && refs == s.refs {
		return s.latest, nil
	}
	repository, err := os.MkdirTemp("", "muster-policies-")
	if err != nil {
		return Revision{}, err
	}
	defer os.RemoveAll(repository)
	var commit string
	for _, command := range [][]string{
		{"init", "--quiet", "--bare", "--template="},
		{"fetch", "--quiet", "--no-tags", "--depth=1", "--", url, ref},
		{"rev-parse", "--verify", "FETCH_HEAD^{commit}"},
	} {
		if commit, err = git(ctx, repository, "", command...); err != nil {
			return Revision{}, err
		}
	}
	commit = strings.TrimSpace(commit)
	files, err := readTree(ctx, repository, commit+":"+s.settings.Subdir)
	if err != nil {
		return Revision{}, fmt.Errorf("commit %s: %w", commit, err)
	}
	s.refs, s.latest = refs, Revision{commit, files}
	return s.latest, nil
}

// readTree reads blobs and checks nothing out, so no link or filter in the repository takes effect.
func readTree(ctx context.Context, repository, tree string) (policies.Files, error) {
	listing, err := git(ctx, repository, "", "ls-tree", "-r", "-l", "-z", tree)
	if err != nil {
		return nil, fmt.Errorf("policies.subdir is not a directory there: %w", err)
	}
	var names, blobs []string
	var sizes []int
	total := 0
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type, object, size
		switch {
		case len(fields) != 4:
			continue
		case fields[1] == "commit" && policies.Wanted(name+"/any.rego"):
			return nil, fmt.Errorf("%s is a submodule, and those are not fetched", name)
		case !policies.Wanted(name):
			continue
		case fields[0] == "120000":
			return nil, fmt.Errorf("%s is a symbolic link, and those are not followed", name)
		}
		size, err := strconv.Atoi(fields[3])
		if total += size; err != nil || total > policies.MaxBytes {
			return nil, fmt.Errorf("%s: the policies and their data exceed %d MiB", name, policies.MaxBytes>>20)
		}
		names, blobs, sizes = append(names, name), append(blobs, fields[2]+"\n"), append(sizes, size)
	}
	contents, err := git(ctx, repository, strings.Join(blobs, ""), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	files := policies.Files{}
	for i, name := range names {
		// A header line, the content, and a newline.
		if _, contents, _ = strings.Cut(contents, "\n"); len(contents) <= sizes[i] {
			return nil, fmt.Errorf("git cat-file cut %s short", name)
		}
		files[name], contents = contents[:sizes[i]], contents[sizes[i]+1:]
	}
	return files, nil
}

func git(ctx context.Context, repository, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	if repository != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+repository)
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	cmd.WaitDelay = time.Second // a helper such as ssh may outlive git
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("policies.source is a git repository, but the git program is not installed")
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", args[0], ctx.Err())
	}
	said := strings.Join(strings.Fields(stderr.String()), " ")
	return "", fmt.Errorf("git %s: %s", args[0], withoutCredentials(cmp.Or(said, err.Error())))
}
