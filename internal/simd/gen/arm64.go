package main

import (
	"bytes"
	"fmt"
)

// arm64 writes NEON. R15 and R16 are its scratch registers.
type arm64 struct {
	text   bytes.Buffer
	double bool
}

func (m *arm64) assembly() ([]byte, error) {
	return fmt.Appendf(nil, "%s\n#include \"textflag.h\"\n%s", header, &m.text), nil
}

func (m *arm64) emit(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

func (m *arm64) begin(name, _ string, argBytes int, double bool) {
	fmt.Fprintf(&m.text, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, argBytes)
	m.double = double
}

func (m *arm64) end() { m.emit("RET") }

// mem returns an operand, adding up base and index first if there are both.
func (m *arm64) mem(a address) string {
	switch {
	case a.param != "":
		return fmt.Sprintf("%s+%d(FP)", a.param, a.offset)
	case a.index != 0:
		m.emit("ADD R%d, R%d, R15", a.index, a.base)
		return fmt.Sprintf("%d(R15)", a.offset)
	}
	return fmt.Sprintf("%d(R%d)", a.offset, a.base)
}

func (m *arm64) lanes() string {
	if m.double {
		return "D2"
	}
	return "S4"
}

func (m *arm64) get(dst reg, from address)      { m.emit("MOVD %s, R%d", m.mem(from), dst) }
func (m *arm64) put(to address, src reg)        { m.emit("MOVD R%d, %s", src, m.mem(to)) }
func (m *arm64) set(dst reg, value int)         { m.emit("MOVD $%d, R%d", value, dst) }
func (m *arm64) move(dst, src reg)              { m.emit("MOVD R%d, R%d", src, dst) }
func (m *arm64) advance(dst reg, by int)        { m.emit("ADD $%d, R%d", by, dst) }
func (m *arm64) label(name string)              { fmt.Fprintf(&m.text, "\n%s:\n", name) }
func (m *arm64) jump(label string)              { m.emit("B %s", label) }
func (m *arm64) jumpIfZero(r reg, label string) { m.emit("CBZ R%d, %s", r, label) }
func (m *arm64) prefetch(from address)          { m.emit("PRFM %s, PLDL2KEEP", m.mem(from)) }
func (m *arm64) load(dst vec, from address)     { m.emit("FMOVQ %s, F%d", m.mem(from), dst) }
func (m *arm64) store(to address, src vec)      { m.emit("FMOVQ F%d, %s", src, m.mem(to)) }
func (m *arm64) copy(dst, src vec)              { m.emit("VMOV V%d.B16, V%d.B16", src, dst) }

func (m *arm64) add(dst reg, from address) {
	m.get(16, from)
	m.emit("ADD R16, R%d", dst)
}

func (m *arm64) jumpIfClear(r reg, bit int, label string) { m.emit("TBZ $%d, R%d, %s", bit, r, label) }

func (m *arm64) jumpIfLess(a, b reg, label string) {
	m.emit("CMP R%d, R%d", b, a)
	m.emit("BLT %s", label)
}

func (m *arm64) countDown(r reg, label string) {
	m.emit("SUB $1, R%d", r)
	m.emit("CBNZ R%d, %s", r, label)
}

func (m *arm64) broadcast(dst vec, from address) {
	if from.param != "" || from.offset != 0 {
		m.emit("MOVD $%s, R15", m.mem(from))
		from = at(15, 0)
	}
	m.emit("VLD1R %s, [V%d.%s]", m.mem(from)[len("0"):], dst, m.lanes())
}

func (m *arm64) constant(dst vec, bits uint32) {
	m.emit("MOVW $%#x, R16", bits)
	m.emit("VDUP R16, V%d.S4", dst)
}

// do encodes its instructions itself, as Go's assembler has few of them.
func (m *arm64) do(op operation, dst, a, b vec) {
	form := map[operation]struct {
		name string
		word int
	}{
		plus: {"FADD", 0x4e20d400}, minus: {"FSUB", 0x4ea0d400}, times: {"FMUL", 0x6e20dc00}, over: {"FDIV", 0x6e20fc00},
		larger: {"FMAX", 0x4e20f400}, smaller: {"FMIN", 0x4ea0f400},
		and: {"AND", 0x4e201c00}, xor: {"EOR", 0x6e201c00}, plusInt: {"ADD", 0x4ea08400},
	}[op]
	if m.double && op < and {
		form.word |= 1 << 22
	}
	m.emit("WORD $%#x // %s V%d, V%d, V%d", form.word|int(b<<16|a<<5|dst), form.name, b, a, dst)
}

func (m *arm64) fma(sum, a, b vec) {
	m.emit("VFMLA V%[1]d.%[4]s, V%[2]d.%[4]s, V%[3]d.%[4]s", b, a, sum, m.lanes())
}

func (m *arm64) shift(dst, src vec, left int) {
	if left < 0 {
		m.emit("VUSHR $%d, V%d.S4, V%d.S4", -left, src, dst)
	} else {
		m.emit("VSHL $%d, V%d.S4, V%d.S4", left, src, dst)
	}
}

func (m *arm64) root(v vec) { m.emit("WORD $%#x // FSQRT V%d", 0x6ea1f800|int(v<<5|v), v) }

func (m *arm64) widen(dst vec, from address) {
	m.emit("FMOVS %s, F%d", m.mem(from), dst)
	m.emit("VUXTL V%[1]d.B8, V%[1]d.H8", dst)
	m.emit("VUXTL V%[1]d.H4, V%[1]d.S4", dst)
	m.emit("WORD $%#x // UCVTF V%d", 0x6e21d800|int(dst<<5|dst), dst)
}

func (m *arm64) rotate(dst, src vec, bytes int) {
	m.emit("VEXT $%d, V%[2]d.B16, V%[2]d.B16, V%d.B16", bytes, src, dst)
}
