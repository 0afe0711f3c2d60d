package backbone

import (
	"fmt"
	"regexp"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// rename replaces a part of a weight's name, or drops the weight.
type rename struct {
	pattern, replacement string
	drops                bool
}

func replace(pattern, replacement string) rename {
	return rename{pattern: pattern, replacement: replacement}
}

func drop(pattern string) rename { return rename{pattern: pattern, drops: true} }

// renamed applies each rule in turn.
func renamed(weights map[string]*onnx.Tensor, rules []rename) (map[string]*onnx.Tensor, error) {
	for _, rule := range rules {
		pattern, next := regexp.MustCompile(rule.pattern), map[string]*onnx.Tensor{}
		for name, t := range weights {
			if rule.drops && pattern.MatchString(name) {
				continue
			}
			name = pattern.ReplaceAllString(name, rule.replacement)
			if next[name] != nil {
				return nil, fmt.Errorf("two of its weights would both be %s", name)
			}
			next[name] = t
		}
		weights = next
	}
	return weights, nil
}
