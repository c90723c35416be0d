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
	url := s.settings.Source
	ref := cmp.Or(s.settings.Ref, "HEAD")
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
	commit, err := fetchCommit(ctx, repository, url, ref)
	if err != nil {
		return Revision{}, err
	}
	files, err := readTree(ctx, repository, commit+":"+s.settings.Subdir)
	if err != nil {
		return Revision{}, fmt.Errorf("commit %s: %w", commit, err)
	}
	s.refs = refs
	s.latest = Revision{ID: commit, Files: files}
	return s.latest, nil
}

// fetchCommit fetches the commit at ref into a new bare repository, and returns its ID.
func fetchCommit(ctx context.Context, repository, url, ref string) (string, error) {
	if _, err := git(ctx, repository, "", "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	if _, err := git(ctx, repository, "", "fetch", "--quiet", "--no-tags", "--depth=1", "--", url, ref); err != nil {
		return "", err
	}
	commit, err := git(ctx, repository, "", "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return strings.TrimSpace(commit), err
}

// blob is a file in a git tree.
type blob struct {
	name string
	id   string
	size int
}

// readTree reads the files without a checkout, so no link or filter in the repository takes effect.
func readTree(ctx context.Context, repository, tree string) (policies.Files, error) {
	blobs, err := listBlobs(ctx, repository, tree)
	if err != nil {
		return nil, err
	}
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	output, err := git(ctx, repository, ids.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	files := policies.Files{}
	for _, b := range blobs {
		// Each blob comes as a header line, the content, and a newline.
		_, output, _ = strings.Cut(output, "\n")
		if len(output) <= b.size {
			return nil, fmt.Errorf("git cat-file cut %s short", b.name)
		}
		files.Add(b.name, []byte(output[:b.size]))
		output = output[b.size+1:]
	}
	return files, nil
}

// listBlobs lists the policy and data files of a tree.
func listBlobs(ctx context.Context, repository, tree string) ([]blob, error) {
	const symlinkMode = "120000"
	listing, err := git(ctx, repository, "", "ls-tree", "-r", "-l", "-z", tree)
	if err != nil {
		return nil, fmt.Errorf("policies.subdir is not a directory there: %w", err)
	}
	var blobs []blob
	total := 0
	for entry := range strings.SplitSeq(listing, "\x00") {
		metadata, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(metadata)
		if len(fields) != 4 {
			continue
		}
		mode := fields[0]
		objectType := fields[1]
		id := fields[2]
		sizeText := fields[3]
		switch {
		case objectType == "commit" && policies.Wanted(name+"/any.rego"):
			return nil, fmt.Errorf("%s is a submodule, and those are not fetched", name)
		case !policies.Wanted(name):
			continue
		case mode == symlinkMode:
			return nil, fmt.Errorf("%s is a symbolic link, and those are not followed", name)
		}
		size, err := strconv.Atoi(sizeText)
		total += size
		withinLimit := err == nil && total <= policies.MaxBytes
		if !withinLimit {
			return nil, fmt.Errorf("%s: the policies and their data exceed %d MiB", name, policies.MaxBytes>>20)
		}
		blobs = append(blobs, blob{name: name, id: id, size: size})
	}
	return blobs, nil
}

// git runs a git command and returns its output. The repository is empty for commands that need none.
func git(ctx context.Context, repository, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	if repository != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+repository)
	}
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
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
	message := strings.Join(strings.Fields(stderr.String()), " ")
	return "", fmt.Errorf("git %s: %s", args[0], withoutCredentials(cmp.Or(message, err.Error())))
}
