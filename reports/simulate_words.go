package reports

import (
	"fmt"
	"slices"

	"github.com/rmtfeat/rmtfeat/internal/fashion"
	"github.com/rmtfeat/rmtfeat/internal/lists"
	"github.com/rmtfeat/rmtfeat/simulate"
)

// describeSimulation writes, in place, the sentences of each experiment. Stored ones stay as they are.
func describeSimulation(s *simulate.Simulation) {
	for i := range s.Experiments {
		e := &s.Experiments[i]
		if e.Title != "" {
			continue
		}
		observed := lists.Map(e.Measures, func(m simulate.Measure) float64 { return m.Observed })
		for j, caption := range experimentWriters[e.Name](e, observed) {
			e.Figures[j].Caption = caption
		}
	}
}

const (
	spectrumCaption    = "The bars are one simulated matrix. The line is the theory, with nothing fitted."
	eigenvectorCaption = "Each point is one sample. The less the two classes overlap in height, the better they cluster."
	decayCaption       = "The line is the theory's rate, drawn through the first point. The points should fall at least as fast."
	agreementCaption   = "Each point is one sample. On the line, both kernels put it in the same place."
)

// experimentWriters fill in an experiment's title, text and finding, given the observed value of each of its
// measures. They return a caption for each of its figures.
var experimentWriters = map[string]func(e *simulate.Experiment, observed []float64) (captions []string){
	"marchenko-pastur": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "The Marčenko–Pastur law"
		e.Text = "Take n samples of pure noise, with p independent entries each, and the matrix G of their inner products over p. " +
			"G is the identity on average, yet its eigenvalues spread out along a curve that depends on n/p alone."
		e.Finding = fmt.Sprintf("The eigenvalues of noise are within %.4f of the Marčenko–Pastur law, in Kolmogorov–Smirnov distance.", slices.Max(observed))
		return []string{spectrumCaption, spectrumCaption + " The n − p eigenvalues at 0 are not drawn."}
	},
	"spike": func(e *simulate.Experiment, observed []float64) []string {
		const sweep = "Each point is the mean of three draws with n = 900 and p = 300. The threshold is at √(p/n) = 0.58."
		e.Title = "A spike, and the phase transition"
		e.Text = "Two classes sit at +μ and −μ, in the same noise. Once ‖μ‖² passes √(p/n), one eigenvalue of G leaves the rest, " +
			"and its eigenvector starts to tell the classes apart. Below that threshold it knows nothing of them."
		e.Finding = fmt.Sprintf("Two classes with ‖μ‖² = 3 make a spike at %.2f, where the theory says %.2f. The classes explain %.2f of its eigenvector, where it says %.2f.",
			observed[0], *e.Measures[0].Expected, observed[1], *e.Measures[1].Expected)
		return []string{spectrumCaption, eigenvectorCaption, sweep, sweep}
	},
	"resolvent": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "The resolvent of a mixture"
		e.Text = "Three classes of unequal size have different means and covariances, and n = 2p. The resolvent Q = (G + I)⁻¹ holds all of G's spectrum. " +
			"The theory gives its average, Q̃, from the means and covariances alone, with an error that vanishes as p grows."
		e.Finding = fmt.Sprintf("The error in the resolvent of a mixture, whose norm is up to 1, falls from %.4f at p = 32 to %.4f at p = 512.",
			e.Figures[0].Series[0].Y[0], observed[0])
		return []string{decayCaption}
	},
	"scaling": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "Two scalings: the law of large numbers and the central limit"
		e.Text = "A random vector x of length about 1, in n = 500 dimensions, is nearly orthogonal to any fixed unit vector y. " +
			"A function of xᵀy is therefore felt only near 0, and Taylor's expansion describes it. " +
			"Times √n, xᵀy is Gaussian: all of the function matters, and Hermite's expansion describes it."
		e.Finding = fmt.Sprintf("Unscaled, tanh and t²/4 differ by %.3f on average, because they meet at 0. "+
			"Scaled by √n, tanh and t² − 1 look nothing alike, yet their means are %.3f and %.3f.", observed[2], observed[3], observed[4])
		return []string{"Both quantities keep close to one value.", "Magnified by √n, both are Gaussian.",
			"The samples fall only where the two functions meet.", "The samples meet the whole of both functions, which share only their mean."}
	},
	"distances": func(e *simulate.Experiment, observed []float64) []string {
		const histograms = "The more the two histograms overlap, the less one distance says of the classes."
		e.Title = "Distances in low and high dimension"
		e.Text = "Two classes sit at ±μ, with ‖μ‖ = 2. In 4 dimensions, samples of one class are near each other and far from the rest. " +
			"In 400, all pairs are about equally far apart, so no single distance tells the classes apart. The kernel's leading eigenvector still does."
		e.Finding = fmt.Sprintf("Squared distances between two classes exceed those within by %.0f%% in 4 dimensions and by %.1f%% in 400. "+
			"Clustering is right for %.1f%% and %.1f%% of the samples.", 100*observed[0], 100*observed[2], 100*observed[1], 100*observed[3])
		return []string{histograms, eigenvectorCaption, histograms, eigenvectorCaption}
	},
	"taylor": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "The Gaussian kernel and its matched quadratic"
		e.Text = "In high dimension every ‖x − y‖²/p is near one value τ, so a kernel acts only through its value, slope and curvature there. " +
			"A quadratic that shares those three gives nearly the same matrix K̃, but for a multiple κ of the identity. Here two Gaussian classes have n = 2048 and p = 4096."
		e.Finding = fmt.Sprintf("On a mixture, %s The error of the expansion falls as p to the power %.2f.", kernelAgreement(observed), observed[3])
		return []string{"They agree around τ = 2, where the distances are, and nowhere else.", agreementCaption, spectrumCaption, spectrumCaption, decayCaption}
	},
	"pixels": func(e *simulate.Experiment, observed []float64) []string {
		classes := e.Figures[2].Series
		e.Title = "The same two kernels on real images"
		e.Text = fmt.Sprintf("Here the samples are the raw pixels of %d images of two classes, %s and %s, scaled so that τ = 2. They are far from Gaussian. %s",
			len(classes[0].X)+len(classes[1].X), classes[0].Name, classes[1].Name, fashion.Credit)
		e.Finding = "On real images, " + kernelAgreement(observed)
		return []string{"Distances between images vary more than between Gaussian samples, so the match is looser.", agreementCaption, eigenvectorCaption}
	},
	"hermite": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "tanh and its matched quadratic, under the Hermite law"
		e.Text = "The kernel f(xᵀy/√p)/√p on white noise, with n = 2048 and p = 512, has a spectrum that depends on two numbers alone: " +
			"a₁, the weight of f's linear part, and ν, its variance. Any function that shares them has the same one, and so has a linear kernel plus noise."
		e.Finding = fmt.Sprintf("The spectra of tanh, its matched quadratic and the linear model are all within %.4f of one law, in Kolmogorov–Smirnov distance.",
			slices.Max(observed[2:]))
		return []string{"They look nothing alike, and share only a₁ and ν.", spectrumCaption, spectrumCaption, spectrumCaption}
	},
	"image-scale": func(e *simulate.Experiment, observed []float64) []string {
		e.Title = "A scale for each image"
		e.Text = "Real images of a class differ in how far they lie from its mean. Here each of n = 400 samples of noise, in p = 600 dimensions, " +
			"is multiplied by its own √τ, with log τ of standard deviation 0.5. The covariance is unchanged, so a Gaussian mixture sees no difference. " +
			"Both predictions come from 1,200 other samples."
		e.Finding = fmt.Sprintf("The Gaussian mixture's density is %.3f from the eigenvalues, in Kolmogorov–Smirnov distance. With a scale for each sample it is %.3f.",
			observed[0], observed[1])
		return []string{"The bars are one simulated matrix. Small and large scales spread its eigenvalues beyond the Gaussian curve.",
			"Each point is one sample: what the others can't account for in it grows with its scale. A Gaussian mixture has one δ for all."}
	},
}

func kernelAgreement(observed []float64) string {
	return fmt.Sprintf("the Gaussian kernel and its matched quadratic cluster with %.1f%% and %.1f%% accuracy, by eigenvectors with a cosine of %.4f.",
		100*observed[1], 100*observed[2], observed[0])
}
