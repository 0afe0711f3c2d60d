package engine

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/parallel"
	"github.com/rmtfeat/rmtfeat/internal/simd"
)

// int16Tolerance is the relative ℓ₂ error that int16 may cause on the fixed input. It is half of what is
// wanted on photos, since the worst of them has about twice the error of the typical one.
const int16Tolerance = 2.5e-3

// planGuarded returns a program with as many layers in int16 as the tolerance allows.
func (n network) planGuarded(bytes bool) *Program {
	layers := slices.DeleteFunc(slices.Clone(n.order), func(v *value) bool {
		l, ok := v.does.(interface{ suitsInt16() bool })
		return !ok || !l.suitsInt16() || !simd.HasInt16()
	})
	if len(layers) == 0 {
		return n.inInt16(nil)
	}
	inputs, program := n.fixedInputs(bytes), n.inInt16(layers)
	outputs := runEach(inputs, n.plan(planOptions{runsOnce: true}), program)
	want := outputs[0]
	if math.IsNaN(relativeError(want, want)) { // zeros or infinities show nothing
		return n.inInt16(nil)
	}
	groups := []layerGroup{{layers, largestError(n.output, outputs[1], want)}}
	for total := groups[0].error; !(total <= int16Tolerance) && len(layers) > 0; {
		groups, layers = n.dropWorstLayer(groups, inputs, want), nil
		for _, g := range groups {
			layers = append(layers, g.layers...)
		}
		program = n.inInt16(layers)
		total = largestError(n.output, runEach(inputs, program)[0], want)
	}
	return program
}

func (n network) inInt16(layers []*value) *Program { return n.plan(planOptions{quantized: layers}) }

// layerGroup is some layers, and the output's error when they alone are in int16.
type layerGroup struct {
	layers []*value
	error  float64
}

// dropWorstLayer halves the group with the largest error until that is one layer, and returns the other groups.
func (n network) dropWorstLayer(groups []layerGroup, inputs [][]float32, want []float32) []layerGroup {
	for {
		slices.SortStableFunc(groups, func(a, b layerGroup) int { return cmp.Compare(-a.error, -b.error) }) // NaN comes first
		worst := groups[0].layers
		if groups = groups[1:]; len(worst) == 1 {
			return groups
		}
		halves := [][]*value{worst[:len(worst)/2], worst[len(worst)/2:]}
		for i, got := range runEach(inputs, n.inInt16(halves[0]), n.inInt16(halves[1])) {
			groups = append(groups, layerGroup{halves[i], largestError(n.output, got, want)})
		}
	}
}

// runEach returns each program's output for one sample.
func runEach(inputs [][]float32, programs ...*Program) [][]float32 {
	outputs := make([][]float32, len(programs))
	parallel.For(len(programs), func(i int) {
		outputs[i] = make([]float32, programs[i].OutputSize())
		programs[i].NewStream().Run(inputs, outputs[i])
	})
	return outputs
}

// largestError returns the relative error of v. If v joins several vectors, such as the features of several
// layers, each is judged alone. Probabilities are judged by their logarithms, as a sure class would hide the rest.
func largestError(v *value, got, want []float32) (largest float64) {
	switch does := v.does.(type) {
	case reshaping:
		return largestError(v.inputs[0], got, want)
	case concatenation:
		if does.outer > 1 {
			break
		}
		for _, part := range v.inputs {
			largest = max(largest, largestError(part, got[:part.count()], want[:part.count()]))
			got, want = got[part.count():], want[part.count():]
		}
		return largest
	case rowScaling:
		if does.softmax {
			got, want = logarithms(got), logarithms(want)
		}
	}
	if slices.Equal(got, want) { // even if they are zeros
		return 0
	}
	return relativeError(got, want)
}

func logarithms(probabilities []float32) (all []float32) {
	for _, p := range probabilities {
		all = append(all, float32(math.Log(float64(p)+1e-20)))
	}
	return all
}

// relativeError returns ‖got − want‖ / ‖want‖.
func relativeError(got, want []float32) float64 {
	var difference, size float64
	for i, w := range want {
		d := float64(got[i]) - float64(w)
		difference, size = difference+d*d, size+float64(w)*float64(w)
	}
	return math.Sqrt(difference / size)
}

// fixedInputs returns a picture for each input, in bytes or else with a variance near 1.
func (n network) fixedInputs(bytes bool) (inputs [][]float32) {
	for _, input := range n.inputs {
		values := fixedPicture(input.dims)
		for i, v := range values {
			if values[i] = (v - 127.5) / 60; bytes {
				values[i] = float32(int(v))
			}
		}
		inputs = append(inputs, values)
	}
	return inputs
}

// fixedPicture returns values from 0 to 255. An image, with its channels first or last, gets overlapping squares
// of all sizes under a little noise, which have a photo's mix of edges and flat parts.
func fixedPicture(dims []int) []float32 {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float32, product(dims))
	if len(dims) == 4 && len(values) > 0 {
		image := rowMajor(dims)
		if dims[3] < dims[1] {
			image = image.transpose([]int{0, 3, 1, 2})
		}
		height, width := image.dims[2], image.dims[3]
		for i := range 100 {
			side := max(height, width)*2/(i/8+1) + 1
			top, left := random.IntN(height)-side/2, random.IntN(width)-side/2
			saturation := 1 + random.IntN(240)
			grey := random.IntN(241 - saturation)
			square := image.slice(2, max(top, 0), min(top+side, height)-max(top, 0), 1).slice(3, max(left, 0), min(left+side, width)-max(left, 0), 1)
			for channel := range image.dims[1] {
				shade := float32(grey + random.IntN(saturation))
				square.slice(1, channel, 1, 1).each(func(_, place int) { values[place] = shade })
			}
		}
	}
	for i := range values {
		values[i] += 16 * random.Float32()
	}
	return values
}
