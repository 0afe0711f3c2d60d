package backbone

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/rmtfeat/rmtfeat/internal/onnx"
)

// SizeError is an input size at which a transformer would have no patch, or too many.
type SizeError struct{ Size, Patch image.Point }

// maxPatches keeps one head's attention within the limit on a tensor.
const maxPatches = 1 << 14

func (e *SizeError) Error() string {
	return fmt.Sprintf("an input of %d×%d pixels must hold 1 to %d of its patches of %d×%d", e.Size.X, e.Size.Y, maxPatches, e.Patch.X, e.Patch.Y)
}

// embed turns an image into tokens with their positions added, and returns how many come before the patches.
func (b *builder) embed(x string) (tokens string, prefix int) {
	const module = "embeddings"
	d := b.dims("patch_embed.proj")
	width, patch := d[0], image.Pt(d[3], d[2])
	x = b.patchConv("patch_embed.proj", x)
	x = b.transpose("patch_embed", b.reshape("patch_embed", x, 0, width, -1), 0, 2, 1)

	var names []string
	var leading [][]float32
	for _, name := range []string{"cls_token", "dist_token", "reg_token"} {
		if b.unused[name] != nil {
			names = append(names, name)
			leading = append(leading, slices.Clone(b.values(name)))
		}
	}
	positions := b.values("pos_embed")
	trained, placed := b.trainedGrid(len(positions), leading, width, patch)
	for _, token := range leading[:placed] {
		for i := range token {
			token[i] += positions[i]
		}
		positions = positions[len(token):]
	}
	size := cmp.Or(b.inputSize, image.Pt(trained.X*patch.X, trained.Y*patch.Y))
	grid := image.Pt(size.X/patch.X, size.Y/patch.Y)
	if min(grid.X, grid.Y) < 1 || grid.X > maxPatches/grid.Y {
		b.err = cmp.Or(b.err, error(&SizeError{size, patch}))
	}
	if b.err != nil {
		return x, 0
	}
	copy(b.graph.Inputs[0].Dims[2:], []int{size.Y, size.X})
	positions = resizeAxis(positions, trained.X, grid.X, width, b.Antialias)
	positions = resizeAxis(positions, trained.Y, grid.Y, grid.X*width, b.Antialias)
	x = b.op(module, "Add", x, b.constant("pos_embed", positions, 1, grid.X*grid.Y, width))

	var parts []string
	for i, name := range names {
		count := len(leading[i]) / width
		parts = append(parts, b.forEachImage(module, b.constant(name, leading[i], 1, count, width)))
		prefix += count
	}
	if prefix == 0 {
		return x, 0
	}
	return b.node(module, "Concat", onnx.Attrs{"axis": 1}, append(parts, x)...), prefix
}

// trainedGrid returns the grid of patches that position embeddings of the given length are for, and how many of the
// leading tokens have embeddings before the patches'. The grid is square unless the config gives its size.
func (b *builder) trainedGrid(length int, leading [][]float32, width int, patch image.Point) (grid image.Point, placed int) {
	for placed := range len(leading) + 1 {
		rest := length - len(slices.Concat(leading[:placed]...))
		side := int(math.Sqrt(float64(max(rest, 0) / width)))
		grid = cmp.Or(image.Pt(b.size.X/patch.X, b.size.Y/patch.Y), image.Pt(side, side))
		if min(grid.X, grid.Y) > 0 && max(grid.X, grid.Y) <= rest && grid.X*grid.Y == rest/width && rest%width == 0 {
			return grid, placed
		}
	}
	b.fail("has position embeddings that don't fit its image size")
	return image.Point{}, 0
}

// resizeAxis resizes the middle axis of values, shaped n×from×inner, as PyTorch's bicubic interpolation does.
func resizeAxis(values []float32, from, to, inner int, antialias bool) []float32 {
	if from == to {
		return values
	}
	blocks := len(values) / (from * inner)
	resized := make([]float32, blocks*to*inner)
	for i := range to {
		for j, weight := range cubicWeights(i, from, to, antialias) {
			if weight == 0 {
				continue
			}
			for block := range blocks {
				target := resized[(block*to+i)*inner:][:inner]
				for k, v := range values[(block*from+j)*inner:][:inner] {
					target[k] += float32(weight) * v
				}
			}
		}
	}
	return resized
}

// cubicWeights returns the weight of each input in output i. With antialiasing PyTorch follows Pillow: the kernel has
// a = −0.5, widens when shrinking and stops at the edges. Without, it has a = −0.75, and the edges repeat.
func cubicWeights(i, from, to int, antialias bool) []float64 {
	scale := float64(from) / float64(to)
	centre := (float64(i)+0.5)*scale - 0.5
	a, spread := -0.75, 1.0
	if antialias {
		a, spread = -0.5, max(scale, 1)
	}
	weights := make([]float64, from)
	for j := int(math.Ceil(centre - 2*spread)); float64(j) < centre+2*spread; j++ {
		inside := min(max(j, 0), from-1)
		switch d := math.Abs(float64(j)-centre) / spread; {
		case antialias && j != inside:
		case d < 1:
			weights[inside] += ((a+2)*d-a-3)*d*d + 1
		default:
			weights[inside] += a * (((d-5)*d+8)*d - 4)
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}
