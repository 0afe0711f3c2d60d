package main

import (
	"math"
	"strconv"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	x86 "github.com/mmcloughlin/avo/reg"
)

// amd64 writes AVX2 or AVX-512, through avo.
type amd64 struct {
	c         *build.Context
	width     x86.Spec
	double    bool
	constants map[uint32]operand.Mem
	vectors   map[uint32]operand.Mem
}

func newAMD64(width x86.Spec) *amd64 {
	c := build.NewContext()
	c.ConstraintExpr("!noasm")
	return &amd64{c: c, width: width, constants: map[uint32]operand.Mem{}, vectors: map[uint32]operand.Mem{}}
}

func (m *amd64) assembly() ([]byte, error) {
	file, err := m.c.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: generator}).Print(file)
}

func (m *amd64) begin(name, signature string, _ int, double bool) {
	m.c.Function(name)
	m.c.Attributes(attr.NOSPLIT)
	m.c.SignatureExpr("func(" + signature + ")")
	m.double = double
}

func (m *amd64) end() {
	m.c.VZEROUPPER()
	m.c.RET()
}

func (m *amd64) r(r reg) x86.Register {
	return [...]x86.Register{
		nil, x86.RAX, x86.RBX, x86.RCX, x86.RDX, x86.RSI, x86.RDI,
		x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13, x86.R14, x86.R15,
	}[r]
}

func (m *amd64) v(v vec) operand.Op { return x86.Vector.Lookup(x86.Index(v), m.width) }

func (m *amd64) mem(a address) operand.Mem {
	if a.param != "" {
		return operand.NewParamAddr(a.param, a.offset)
	}
	return operand.Mem{Base: m.r(a.base), Index: m.r(a.index), Scale: 1, Disp: a.offset}
}

// either picks the instruction for the kernel's element type.
func (m *amd64) either(single, double func(...operand.Op)) func(...operand.Op) {
	if m.double {
		return double
	}
	return single
}

func (m *amd64) get(dst reg, from address) { m.c.MOVQ(m.mem(from), m.r(dst)) }
func (m *amd64) put(to address, src reg)   { m.c.MOVQ(m.r(src), m.mem(to)) }
func (m *amd64) set(dst reg, value int)    { m.c.MOVQ(operand.I32(value), m.r(dst)) }
func (m *amd64) move(dst, src reg)         { m.c.MOVQ(m.r(src), m.r(dst)) }
func (m *amd64) add(dst reg, from address) { m.c.ADDQ(m.mem(from), m.r(dst)) }
func (m *amd64) advance(dst reg, by int)   { m.c.ADDQ(operand.I32(by), m.r(dst)) }
func (m *amd64) label(name string)         { m.c.Label(name) }
func (m *amd64) jump(label string)         { m.c.JMP(operand.LabelRef(label)) }
func (m *amd64) prefetch(from address)     { m.c.PREFETCHT1(m.mem(from)) }

func (m *amd64) jumpIfZero(r reg, label string) {
	m.c.TESTQ(m.r(r), m.r(r))
	m.c.JZ(operand.LabelRef(label))
}

func (m *amd64) jumpIfClear(r reg, bit int, label string) {
	m.c.TESTQ(operand.I32(1<<bit), m.r(r))
	m.c.JZ(operand.LabelRef(label))
}

func (m *amd64) jumpIfLess(a, b reg, label string) {
	m.c.CMPQ(m.r(a), m.r(b))
	m.c.JL(operand.LabelRef(label))
}

func (m *amd64) countDown(r reg, label string) {
	m.c.DECQ(m.r(r))
	m.c.JNZ(operand.LabelRef(label))
}

func (m *amd64) load(dst vec, from address) { m.c.VMOVUPS(m.mem(from), m.v(dst)) }
func (m *amd64) store(to address, src vec)  { m.c.VMOVUPS(m.v(src), m.mem(to)) }
func (m *amd64) copy(dst, src vec)          { m.c.VMOVAPS(m.v(src), m.v(dst)) }

func (m *amd64) broadcast(dst vec, from address) {
	m.either(m.c.VBROADCASTSS, m.c.VBROADCASTSD)(m.mem(from), m.v(dst))
}

func (m *amd64) constant(dst vec, bits uint32) {
	if _, ok := m.constants[bits]; !ok {
		m.constants[bits] = m.c.StaticGlobal("bits" + strconv.FormatUint(uint64(bits), 16))
		m.c.DataAttributes(attr.RODATA | attr.NOPTR)
		m.c.AppendDatum(operand.U32(bits))
	}
	m.c.VBROADCASTSS(m.constants[bits], m.v(dst))
}

// wide returns a whole vector of one value, in memory.
func (m *amd64) wide(value float32) operand.Mem {
	bits := math.Float32bits(value)
	if _, ok := m.vectors[bits]; !ok {
		m.vectors[bits] = m.c.StaticGlobal("wide" + strconv.FormatUint(uint64(bits), 16))
		m.c.DataAttributes(attr.RODATA | attr.NOPTR)
		for range m.width.Size() / 8 {
			m.c.AppendDatum(operand.U64(uint64(bits)<<32 | uint64(bits)))
		}
	}
	return m.vectors[bits]
}

func (m *amd64) do(op operation, dst, a, b vec) { m.instruction(op)(m.v(b), m.v(a), m.v(dst)) }

func (m *amd64) instruction(op operation) func(...operand.Op) {
	c := m.c
	return map[operation]func(...operand.Op){
		plus: m.either(c.VADDPS, c.VADDPD), minus: m.either(c.VSUBPS, c.VSUBPD),
		times: m.either(c.VMULPS, c.VMULPD), over: m.either(c.VDIVPS, c.VDIVPD),
		larger: m.either(c.VMAXPS, c.VMAXPD), smaller: m.either(c.VMINPS, c.VMINPD),
		and: c.VANDPS, xor: c.VXORPS, plusInt: c.VPADDD,
	}[op]
}

func (m *amd64) fma(sum, a, b vec) {
	m.either(m.c.VFMADD231PS, m.c.VFMADD231PD)(m.v(b), m.v(a), m.v(sum))
}

func (m *amd64) shift(dst, src vec, left int) {
	if left < 0 {
		m.c.VPSRLD(operand.U8(-left), m.v(src), m.v(dst))
	} else {
		m.c.VPSLLD(operand.U8(left), m.v(src), m.v(dst))
	}
}

func (m *amd64) root(v vec) { m.c.VSQRTPS(m.v(v), m.v(v)) }

func (m *amd64) widen(dst vec, from address) {
	m.c.VPMOVZXBD(m.mem(from), m.v(dst))
	m.c.VCVTDQ2PS(m.v(dst), m.v(dst))
}

func (m *amd64) rotate(dst, src vec, bytes int) {
	switch to, from := m.v(dst), m.v(src); {
	case bytes < 16:
		m.c.VPALIGNR(operand.U8(bytes), from, from, to)
	case m.width == x86.S512:
		m.c.VALIGND(operand.U8(bytes/4), from, from, to)
	default:
		m.c.VPERM2F128(operand.U8(1), from, from, to)
	}
}
