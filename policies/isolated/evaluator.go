package isolated

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/policies"
	"muster/policies/effect"
	"muster/policies/rules"
)

// evaluatorName is the argv[0] under which a binary becomes an evaluator.
const evaluatorName = "muster-evaluator"

// maxReplyCost bounds the memory that a reply takes in the service, once decoded.
const maxReplyCost = 32 << 20

// This is in init so that every binary that can start an evaluator can be one, tests too.
func init() {
	if len(os.Args) == 1 && os.Args[0] == evaluatorName {
		// A service that is told to stop still needs its evaluators for the work under way.
		signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		go new(evaluator).serve()
		select {}
	}
}

// evaluator is the child process. It does one task at a time.
type evaluator struct {
	sets []compiledSet // oldest first
}

type compiledSet struct {
	key         string
	set         *policies.Set
	rules       *rules.Program
	ironicRules *rules.IronicProgram

	expression string // of the last search, which the next node is likely to need too
	search     *policies.Search
}

func (e *evaluator) serve() {
	lines := make(chan []byte)
	go readLines(lines)
	for {
		var allowed allowance
		if err := json.Unmarshal(<-lines, &allowed); err != nil {
			panic(err)
		}
		text := <-lines
		w := startWatchdog(allowed)
		result, err := e.do(effect.WithProgress(context.Background(), w.setOrigin), text, allowed)
		answer := encodeReply(result, err)
		w.stop()
		send(answer)
	}
}

// readLines ends the process, even in the middle of a task, as soon as the service has gone.
func readLines(lines chan<- []byte) {
	input := bufio.NewReaderSize(os.Stdin, pipeBuffer)
	for {
		line, err := input.ReadBytes('\n')
		if err != nil {
			os.Exit(0)
		}
		lines <- line
	}
}

func encodeReply(result reply, failure error) []byte {
	if failure == nil {
		text, err := json.Marshal(result)
		if err == nil && jsondoc.Cost(text) <= maxReplyCost {
			return text
		}
		failure = fault.Invalid.Errorf("the result takes more than %d MiB", maxReplyCost>>20)
		if err != nil {
			failure = fault.Invalid.Errorf("the result is not valid JSON: %w", err)
		}
	}
	const maxErrorText = 64 << 10
	text, _ := json.Marshal(reply{ // text always marshals
		Error:     fmt.Sprintf("%.*s", maxErrorText, failure),
		ErrorKind: fault.KindOf(failure),
	})
	return text
}

func send(line []byte) {
	if _, err := os.Stdout.Write(append(line, '\n')); err != nil {
		os.Exit(0) // The service has gone.
	}
}

func (e *evaluator) do(ctx context.Context, text []byte, allowed allowance) (reply, error) {
	var t task
	if err := jsondoc.Decode(text, &t); err != nil {
		return reply{}, fault.Invalid.Errorf("the input cannot be evaluated: %w", err)
	}
	switch t.Operation {
	case parseRule:
		rule, err := rules.Parse(ctx, t.RuleBody, t.RuleDefaults)
		return reply{Rule: rule}, err
	case parseIronicRule:
		rule, err := rules.ParseIronic(ctx, t.RuleBody)
		return reply{IronicRule: rule}, err
	case compile, check:
		surplus := max(0, len(e.sets)+1-allowed.Sets)
		e.sets = slices.Delete(e.sets, 0, surplus)
		return e.compile(ctx, t)
	}
	i := slices.IndexFunc(e.sets, func(c compiledSet) bool { return c.key == t.SetKey })
	if i < 0 {
		return reply{NeedsSource: true}, nil
	}
	switch t.Operation {
	case judge:
		return e.sets[i].judge(ctx, t)
	case showInput:
		input, err := e.sets[i].set.With(policies.Options{SecretsDir: t.SecretsDir}).Input(ctx, t.Input)
		return reply{Input: input}, err
	case listPaths:
		return reply{Paths: e.sets[i].set.InputPaths()}, nil
	}
	return e.sets[i].find(ctx, t)
}

func (e *evaluator) compile(ctx context.Context, t task) (reply, error) {
	load := policies.Compile
	if t.Operation == check {
		load = policies.Check
	}
	set, err := load(ctx, t.Source.Files)
	if err != nil {
		return reply{}, err
	}
	program, err := rules.Compile(ctx, t.Source.Rules)
	if err != nil {
		return reply{}, err
	}
	ofFiles, err := t.Source.Files.IronicRules()
	if err != nil {
		return reply{}, err
	}
	ironicRules, err := rules.CompileIronic(ctx, slices.Concat(t.Source.IronicRules, ofFiles))
	if err != nil {
		return reply{}, err
	}
	reads, err := set.Reads()
	if err != nil {
		return reply{}, err
	}
	set = set.With(policies.Options{Revision: t.Source.Revision})
	e.sets = append(e.sets, compiledSet{key: t.SetKey, set: set, rules: program, ironicRules: ironicRules})
	summary := Summary{Policies: set.Policies(), Notices: set.Notices, TestsPassed: set.TestsPassed, IronicRules: ironicRules.Len()}
	return reply{Summary: summary, Reads: reads}, nil
}

func (c *compiledSet) judge(ctx context.Context, t task) (reply, error) {
	t.Input.Legacy = func() jsondoc.Object { return t.Legacy }
	set := c.set.With(policies.Options{Rules: c.rules, IronicRules: c.ironicRules, SecretsDir: t.SecretsDir})
	judgement, err := set.Judge(ctx, t.Input)
	return reply{Judgement: judgement}, err
}

func (c *compiledSet) find(ctx context.Context, t task) (reply, error) {
	if c.search == nil || c.expression != t.Expression {
		search, err := c.set.Search(t.Expression)
		if err != nil {
			return reply{}, err
		}
		c.expression = t.Expression
		c.search = &search
	}
	if t.Operation == prepare {
		return reply{Reads: c.search.Reads}, nil
	}
	solutions, err := c.search.Match(ctx, t.Input)
	return reply{Solutions: solutions}, err
}
