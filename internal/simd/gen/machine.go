package main

import (
	"fmt"
	"slices"
	"strings"
)

type (
	reg int // a general register, from 1 to maxRegs
	vec int // a vector register, from 0
)

const maxRegs = 14

// address is base + index + offset in bytes, or else the slot of a parameter.
type address struct {
	base, index reg
	offset      int
	param       string
}

func at(base reg, offset int) address { return address{base: base, offset: offset} }

func indexed(base, index reg) address { return address{base: base, index: index} }

// operation works on each lane of two vectors. The last three read the lanes as bits.
type operation int

const (
	plus operation = iota
	minus
	times
	over
	larger  // a NaN in the second operand comes through
	smaller // the same
	and
	xor
	plusInt
)

// machine is what kernels need of an instruction set.
type machine interface {
	begin(name, signature string, argBytes int, double bool)
	end()
	assembly() ([]byte, error)

	get(dst reg, from address)
	put(to address, src reg)
	set(dst reg, value int)
	move(dst, src reg)
	add(dst reg, from address)
	advance(dst reg, by int)
	label(name string)
	jump(label string)
	jumpIfZero(r reg, label string)
	jumpIfClear(r reg, bit int, label string) // a bit under 31
	jumpIfLess(a, b reg, label string)
	countDown(r reg, label string) // r--, and jump unless it has reached 0
	prefetch(from address)

	load(dst vec, from address)
	store(to address, src vec)
	broadcast(dst vec, from address)
	constant(dst vec, bits uint32)
	copy(dst, src vec)
	do(op operation, dst, a, b vec)
	fma(sum, a, b vec)
	root(v vec)
	widen(dst vec, from address)    // a byte for each lane
	rotate(dst, src vec, bytes int) // within each block of twice so many bytes, or of more
	shift(dst, src vec, left int)   // of each 32 bits; right if negative
}

// target is one instruction set at one width.
type target struct {
	machine
	name        string
	bytes       int // of a vector
	vectors     int // registers
	tileVectors int // across the widest tile
	fields      []string
	stubs       *strings.Builder
}

// kernel is a function being written.
type kernel struct {
	*target
	offsets   map[string]int
	usedRegs  [maxRegs + 1]bool
	usedVecs  []bool
	numLabels int
}

// function writes one kernel and returns its name. The signature is Go's, with T for the element type.
func (t *target) function(name, element, signature string, body func(k *kernel)) string {
	name += t.name
	signature = strings.NewReplacer("*T", "*"+element, " T", " "+element).Replace(signature)
	k := &kernel{target: t, offsets: map[string]int{}, usedVecs: make([]bool, t.vectors)}
	size := 0
	var names []string
	for param := range strings.SplitSeq(signature, ", ") {
		name, kind, typed := strings.Cut(param, " ")
		if names = append(names, name); !typed {
			continue
		}
		width := 8
		if kind == "float32" {
			width = 4
		}
		for _, name := range names {
			k.offsets[name] = (size + width - 1) / width * width
			size = k.offsets[name] + width
		}
		names = nil
	}
	fmt.Fprintf(t.stubs, "\n//go:noescape\nfunc %s(%s)\n", name, signature)
	t.begin(name, signature, size, element == "float64")
	body(k)
	t.end()
	return name
}

// provide fills a field of the target's kernelSet.
func (t *target) provide(field, value string) { t.fields = append(t.fields, field+": "+value+",") }

func (k *kernel) param(name string) address {
	offset, ok := k.offsets[name]
	if !ok {
		panic("no parameter " + name)
	}
	return address{param: name, offset: offset}
}

func (k *kernel) reg() reg {
	r := slices.Index(k.usedRegs[1:], false) + 1
	if r == 0 {
		panic("out of general registers")
	}
	k.usedRegs[r] = true
	return reg(r)
}

func (k *kernel) vec() vec {
	v := slices.Index(k.usedVecs, false)
	k.usedVecs[v] = true
	return vec(v)
}

func (k *kernel) vecs(n int) []vec {
	all := make([]vec, n)
	for i := range all {
		all[i] = k.vec()
	}
	return all
}

// scope frees the registers that body takes.
func (k *kernel) scope(body func()) {
	regs, vecs := k.usedRegs, slices.Clone(k.usedVecs)
	body()
	k.usedRegs, k.usedVecs = regs, vecs
}

// fetch returns a new register that holds a parameter.
func (k *kernel) fetch(name string) reg {
	r := k.reg()
	k.get(r, k.param(name))
	return r
}

// spread returns a new vector with a parameter in every lane.
func (k *kernel) spread(name string) vec {
	v := k.vec()
	k.broadcast(v, k.param(name))
	return v
}

// bump adds the parameter step to the parameter name.
func (k *kernel) bump(name, step string) {
	k.scope(func() {
		r := k.fetch(name)
		k.add(r, k.param(step))
		k.put(k.param(name), r)
	})
}

func (k *kernel) newLabel(name string) string {
	k.numLabels++
	return fmt.Sprintf("%s%d", name, k.numLabels)
}

// here places a new label.
func (k *kernel) here(name string) string {
	label := k.newLabel(name)
	k.label(label)
	return label
}

// repeat runs body as many times as a parameter says, which must be at least once.
func (k *kernel) repeat(count string, body func()) {
	k.scope(func() {
		left := k.fetch(count)
		top := k.here(count)
		body()
		k.countDown(left, top)
	})
}

// unlessNil runs body with the value of a pointer parameter, if it has one.
func (k *kernel) unlessNil(name string, body func(pointer reg)) {
	k.scope(func() {
		pointer, skip := k.fetch(name), k.newLabel("no_"+name)
		k.jumpIfZero(pointer, skip)
		body(pointer)
		k.label(skip)
	})
}

// eachVector runs body at byte offsets up to the parameter "last", a vector apart. The final vector
// overlaps the one before, which spares every instruction set the need for masks.
func (k *kernel) eachVector(body func(offset reg)) {
	k.scope(func() {
		offset, done := k.reg(), k.newLabel("done")
		k.set(offset, 0)
		top := k.here("vector")
		k.scope(func() { body(offset) })
		last, more := k.fetch("last"), k.newLabel("more")
		k.jumpIfLess(offset, last, more)
		k.jump(done)
		k.label(more)
		k.advance(offset, k.bytes)
		k.jumpIfLess(offset, last, top)
		k.move(offset, last)
		k.jump(top)
		k.label(done)
	})
}

func (k *kernel) zero(v vec) { k.do(xor, v, v, v) }

func (k *kernel) clamp(v, lo, hi vec) {
	k.do(larger, v, lo, v)
	k.do(smaller, v, hi, v)
}

// x86 returns the machine for the kernels that only x86 has, or else nil.
func (t *target) x86() *amd64 {
	m, _ := t.machine.(*amd64)
	return m
}
