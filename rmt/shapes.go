package rmt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/rmtfeat/rmtfeat/internal/linalg"
)

// productAxes is how many leading axes have their products kept. On the tuning sets more gain little.
const productAxes = 10

// shapes are a few coordinates of xxᵀ/√p, whose inner products over p are a kernel's second-order term (x_iᵀx_j/p)².
type shapes struct {
	means      *mat.Dense // a row a class
	deviations *mat.Dense // each sample behind estimated moments, less its class's mean
}

// newShapes projects xxᵀ on the classes' second moments, which is all that counts as p grows.
//
// Real features have strong directions whose products count as well. They mostly blur the classes, so that
// without them the predicted accuracy is too high. Estimated moments therefore keep those products as they
// are, and project the rest.
func (m *Mixture) newShapes() (shapes, error) {
	products := m.products()
	if m.fitted == nil {
		root, err := power(centreBoth(products.second, m.counts), 0.5)
		if err != nil {
			return shapes{}, err
		}
		return shapes{means: linalg.Full(root)}, nil
	}
	squares := m.leadingProducts()
	forms, self := mat.DenseCopyOf(products.forms), slices.Clone(products.self)
	leading := shapes{mat.NewDense(len(m.counts), squares.RawMatrix().Cols, nil), mat.DenseCopyOf(squares)}
	for a := range m.counts {
		leading.means.SetRow(a, linalg.CentreRows(m.classRows(leading.deviations, a), nil))
	}
	withMeans := linalg.Mul(squares, leading.means.T())
	for a, size := range m.fitted {
		for i := m.start[a]; i < m.start[a+1]; i++ {
			own := squaredNorm(squares.RawRowView(i))
			withMeans.Set(i, a, (size*withMeans.At(i, a)-own)/(size-1))
			self[a] -= own / (size * size)
		}
	}
	forms.Sub(forms, withMeans)
	rest, err := m.projectShapes(forms, self)
	if err != nil {
		return shapes{}, err
	}
	both := shapes{&mat.Dense{}, &mat.Dense{}}
	both.means.Augment(rest.means, leading.means)
	both.deviations.Augment(rest.deviations, leading.deviations)
	return both, nil
}

// leadingProducts returns the entries of each sample's xxᵀ/√p on the leading axes, with x less the overall mean.
func (m *Mixture) leadingProducts() *mat.Dense {
	axes := min(productAxes, len(m.values))
	leading := m.moments
	leading.means, leading.factor = columns(m.centredMeans(), 0, axes), columns(m.factor, 0, axes)
	samples := leading.samples()
	products := mat.NewDense(samples.RawMatrix().Rows, axes*(axes+1)/2, nil)
	for i := range samples.RawMatrix().Rows {
		x, row := samples.RawRowView(i), products.RawRowView(i)[:0]
		for j := range x {
			row = append(row, x[j]*x[j]/math.Sqrt(m.p))
			for _, other := range x[:j] {
				row = append(row, math.Sqrt(2/m.p)*x[j]*other) // It stands for both sides of the diagonal.
			}
		}
	}
	return products
}

// projectShapes returns the coordinates on the classes' second moments, from the forms and self of [products].
func (m *Mixture) projectShapes(forms *mat.Dense, self []float64) (shapes, error) {
	k := len(m.counts)
	second, deviations := mat.NewDense(k, k, nil), mat.DenseCopyOf(forms)
	for a := range k {
		second.SetRow(a, linalg.CentreRows(m.classRows(deviations, a), nil))
	}
	for i := range m.start[k] {
		row := deviations.RawRowView(i)
		floats.AddConst(-floats.Dot(row, m.counts)/floats.Sum(m.counts), row)
	}
	centred := centreBoth(second, m.counts)
	// The basis is the sample second moments themselves, noise and all, so that no coordinate is blown up.
	for a, size := range m.fitted {
		second.Set(a, a, second.At(a, a)*(1-1/size)+self[a])
	}
	inverseRoot, err := power(centreBoth(second, m.counts), -0.5)
	if err != nil {
		return shapes{}, err
	}
	return shapes{linalg.Mul(centred, inverseRoot), linalg.Mul(deviations, inverseRoot)}, nil
}
