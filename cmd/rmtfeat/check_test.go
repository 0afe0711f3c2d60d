package main

import (
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rmtfeat/rmtfeat/internal/synthetic"
)

// "three-classes FILE COUNT NORM [named|constant]" writes features of COUNT images a class, whose means have the length NORM.
func init() {
	scriptCommands["three-classes"] = func(ts *testscript.TestScript, _ bool, args []string) {
		count, err := strconv.Atoi(args[1])
		ts.Check(err)
		norm, err := strconv.ParseFloat(args[2], 64)
		ts.Check(err)
		class := synthetic.Class{Norm: norm, Scale: 1}
		set := synthetic.Set(synthetic.New(20, 1, class, class, class).Draw([]int{1, 1, 1}, count, 2))
		if slices.Contains(args, "constant") {
			clear(set.Values)
		}
		if slices.Contains(args, "named") {
			for i := range set.Len() {
				set.Paths = append(set.Paths, strconv.Itoa(i)+".jpg")
			}
		}
		ts.Check(set.Write(ts.MkAbs(args[0])))
	}
}
