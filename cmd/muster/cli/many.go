package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// outcome is what became of a request for one of several nodes.
type outcome struct {
	Node  string  `json:"node"`
	Error *string `json:"error"`
	// NoEffect says why a request that succeeded changed nothing.
	NoEffect string `json:"no_effect,omitempty"`
}

// forNodes does one thing to each node, goes on past failures, and prints what happened.
// The word for a success, such as "deleted", is doneWord.
func (s session) forNodes(idents []string, doneWord string, do func(ctx context.Context, ident string) error) error {
	return s.tryForNodes(idents, doneWord, func(ctx context.Context, ident string) (string, error) {
		return "", do(ctx, ident)
	})
}

// tryForNodes is forNodes for a request that can succeed and yet have no effect. Try then says why.
func (s session) tryForNodes(idents []string, doneWord string, try func(ctx context.Context, ident string) (noEffect string, err error)) error {
	outcomes := make([]outcome, len(idents))
	errs := inParallel(len(idents), func(i int) (err error) {
		outcomes[i].NoEffect, err = try(s.ctx, idents[i])
		return err
	})
	var failures []error
	for i, err := range errs {
		outcomes[i].Node = idents[i]
		if err != nil {
			outcomes[i].Error = new(err.Error())
			failures = append(failures, fmt.Errorf("%s: %w", idents[i], err))
		}
	}
	printErr := s.print(outcomes, func() error {
		for _, o := range outcomes {
			if o.NoEffect != "" {
				s.line("%s: no effect: %s", o.Node, o.NoEffect)
			} else if o.Error == nil {
				s.line("%s: %s", o.Node, doneWord)
			}
		}
		return nil
	})
	return errors.Join(append(failures, printErr)...)
}

// inParallel calls do for 0 to count-1, a few at a time, and returns each call's error.
func inParallel(count int, do func(i int) error) []error {
	return withLimit(requestsAtOnce, count, do)
}

// withLimit is inParallel with up to atOnce calls at a time.
func withLimit(atOnce, count int, do func(i int) error) []error {
	errs := make([]error, count)
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error {
			errs[i] = do(i)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errs
}

// firstError returns the first error that is not nil.
func firstError(errs []error) error {
	return cmp.Or(errs...)
}

// requestsAtOnce is how many requests a command has open when it works on many nodes.
const requestsAtOnce = 8
