package roothint

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// operators lists each operator before any that is a prefix of it.
var operators = []string{
	"<range-in>", "<all-in>", "<in>", "<or>",
	"s==", "s!=", "s<=", "s>=", "s<", "s>",
	"==", "!=", "<=", ">=", "<", ">", "=",
}

// comparisons says which results of cmp.Compare satisfy an operator. A lone = means "at least".
var comparisons = map[string][]int{
	"==": {0},
	"!=": {-1, 1},
	"<":  {-1},
	"<=": {-1, 0},
	">":  {1},
	">=": {0, 1},
	"=":  {0, 1},
}

func cutOperator(expression string) (operator, operand string) {
	for _, operator := range operators {
		if rest, ok := strings.CutPrefix(expression, operator); ok {
			return operator, strings.TrimSpace(rest)
		}
	}
	return "", expression
}

func compare[T cmp.Ordered](operator string, operand T) func(T) bool {
	return func(value T) bool { return slices.Contains(comparisons[operator], cmp.Compare(value, operand)) }
}

// oneOf parses the choices in "<or> a <or> b", given without the first <or>.
func oneOf[T comparable](operand string, read func(string) (T, error)) (func(T) bool, error) {
	var choices []T
	for item := range strings.SplitSeq(operand, "<or>") {
		choice, err := read(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return func(value T) bool { return slices.Contains(choices, value) }, nil
}

func parseText(expression string) (func(string) bool, error) {
	operator, operand := cutOperator(expression)
	if _, err := nonEmpty(operand); err != nil {
		return nil, err
	}
	switch {
	case operator == "" && strings.Contains(operand, "<or>"):
		return nil, errors.New("a list of choices must begin with <or>")
	case operator == "":
		return compare("==", operand), nil
	case strings.HasPrefix(operator, "s"): // s==, s< and so on compare text
		return compare(operator[1:], operand), nil
	case operator == "<in>":
		return func(value string) bool { return strings.Contains(value, operand) }, nil
	case operator == "<or>":
		return oneOf(operand, nonEmpty)
	case comparisons[operator] == nil:
		return nil, fmt.Errorf("%s does not apply to text; use s==, <in> or <or>", operator)
	}
	bound, ok := parseDecimal(operand)
	if !ok {
		return nil, fmt.Errorf("%s compares numbers, and %q is none; for text use s==, s!=, s< or s>", operator, operand)
	}
	holds := compare(operator, bound)
	return func(value string) bool {
		n, ok := parseDecimal(value)
		return ok && holds(n)
	}, nil
}

func parseSize(expression string) (func(float64) bool, error) {
	operator, operand := cutOperator(expression)
	operator = cmp.Or(operator, "==")
	switch {
	case operator == "<or>":
		return oneOf(operand, parseGiB)
	case operator == "<range-in>":
		return parseRange(operand)
	case comparisons[operator] == nil:
		return nil, fmt.Errorf("%s does not apply to a size; use ==, >=, <=, <or> or <range-in>", operator)
	}
	size, err := parseGiB(operand)
	return compare(operator, size), err
}

// parseRange parses a range such as "[ 100 200 )". A square bracket includes its bound, and a round one does not.
func parseRange(operand string) (func(float64) bool, error) {
	malformed := errors.New("write a range as <range-in> [ 100 200 ), with the smaller size first")
	if len(operand) < 2 {
		return nil, malformed
	}
	last := len(operand) - 1
	lowOperator := map[byte]string{'[': ">=", '(': ">"}[operand[0]]
	highOperator := map[byte]string{']': "<=", ')': "<"}[operand[last]]
	bounds := strings.Fields(operand[1:last])
	if lowOperator == "" || highOperator == "" || len(bounds) != 2 {
		return nil, malformed
	}
	low, lowOK := parseDecimal(bounds[0])
	high, highOK := parseDecimal(bounds[1])
	if !lowOK || !highOK || low > high {
		return nil, malformed
	}
	return func(size float64) bool { return compare(lowOperator, low)(size) && compare(highOperator, high)(size) }, nil
}

func nonEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("a value is missing")
	}
	return text, nil
}

func parseGiB(text string) (float64, error) {
	size, ok := parseDecimal(text)
	if !ok || size < 1 || size != math.Trunc(size) {
		return 0, fmt.Errorf("%q is not a whole number of GiB above 0", text)
	}
	return size, nil
}

func parseDecimal(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}
