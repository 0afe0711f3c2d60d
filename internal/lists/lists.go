// Package lists holds the operations on slices that package slices lacks. None changes its input.
package lists

import "slices"

// Map returns f of each value.
func Map[T, U any](values []T, f func(T) U) []U {
	return Of(len(values), func(i int) U { return f(values[i]) })
}

// Of returns f(0) to f(n − 1), which it calls in that order.
func Of[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// Indices returns 0 to n − 1.
func Indices(n int) []int { return Of(n, func(i int) int { return i }) }

// Order returns 0 to n − 1, sorted stably.
func Order(n int, compare func(i, j int) int) []int {
	order := Indices(n)
	slices.SortStableFunc(order, compare)
	return order
}

// Pick returns the values at the indices. Nil stays nil, so that a column that is absent stays so.
func Pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	return Map(indices, func(i int) T { return values[i] })
}

// Where returns the indices under n for which keep is true, or nil.
func Where(n int, keep func(i int) bool) (indices []int) {
	for i := range n {
		if keep(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

// Filter returns the values for which keep is true, or nil.
func Filter[T any](values []T, keep func(T) bool) (kept []T) {
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// Count returns the number of values for which holds is true.
func Count[T any](values []T, holds func(T) bool) (count int) {
	for _, value := range values {
		if holds(value) {
			count++
		}
	}
	return count
}

// Set returns a map that is true for each value.
func Set[T comparable](values ...T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// Without returns the values that are not among the others, or nil.
func Without[T comparable](values, others []T) []T {
	excluded := Set(others...)
	return Filter(values, func(value T) bool { return !excluded[value] })
}

// Number is a type that [Convert] takes and gives.
type Number interface {
	int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Convert returns the values in another type.
func Convert[To, From Number](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// Product multiplies some sizes. It is 1 for none.
func Product(sizes []int) int {
	product := 1
	for _, size := range sizes {
		product *= size
	}
	return product
}
