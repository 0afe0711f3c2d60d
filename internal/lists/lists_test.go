package lists

import (
	"fmt"
	"strings"
	"testing"
)

func TestOperations(t *testing.T) {
	names := []string{"bb", "a", "cc", "d"}
	long := func(name string) bool { return len(name) > 1 }
	for want, got := range map[string]any{
		"[BB A CC D]": Map(names, strings.ToUpper),
		"[1 3 0 2]":   Order(4, func(i, j int) int { return len(names[i]) - len(names[j]) }),
		"[d bb d]":    Pick(names, []int{3, 0, 3}),
		"[0 2]":       Where(4, func(i int) bool { return long(names[i]) }),
		"[bb cc]":     Filter(names, long),
		"2":           Count(names, long),
		"[bb d]":      Without(names, []string{"cc", "a", "e"}),
		"[1 -2]":      Convert[int]([]float32{1.5, -2}),
		"24":          Product([]int{2, 3, 4}),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if Pick([]int(nil), []int{0}) != nil || Pick(names, nil) == nil {
		t.Error("only an absent column is nil")
	}
}
