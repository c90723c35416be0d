package effect

import "context"

type progressKey struct{}

// WithProgress has an evaluation call started before each policy and rule. Whoever has
// to end the evaluation from outside then knows which one to name.
func WithProgress(ctx context.Context, started func(Origin)) context.Context {
	return context.WithValue(ctx, progressKey{}, started)
}

// Starting tells the function given to WithProgress, if any, what is evaluated next.
func Starting(ctx context.Context, origin Origin) {
	if started, ok := ctx.Value(progressKey{}).(func(Origin)); ok {
		started(origin)
	}
}
