package simd

// Copy copies an m×n matrix.
func Copy[T Float](m, n int, to Rows[T], from Matrix[T]) {
	if from.ColStep == 1 {
		for i := range m {
			copy(to.Data[i*to.Step:][:n], from.Data[i*from.RowStep:][:n])
		}
		return
	}
	if z, single := any(&to).(*Rows[float32]); single && from.RowStep == 1 && active.transpose != nil && m >= 4 && n >= Lanes() {
		transpose(m, n, *z, *any(&Rows[T]{from.Data, from.ColStep}).(*Rows[float32]))
		return
	}
	j := 0
	for ; j+4 <= n; j += 4 { // four columns at a time, so that each line of a transpose is visited less often
		a, b, c, d := from.Data[j*from.ColStep:], from.Data[(j+1)*from.ColStep:], from.Data[(j+2)*from.ColStep:], from.Data[(j+3)*from.ColStep:]
		for i := range m {
			row, at := (*[4]T)(to.Data[i*to.Step+j:]), i*from.RowStep
			row[0], row[1], row[2], row[3] = a[at], b[at], c[at], d[at]
		}
	}
	if n == 3 && from.RowStep == 1 { // the colours of a picture
		a, b, c := from.Data[:m], from.Data[from.ColStep:][:m], from.Data[2*from.ColStep:][:m]
		for i := range a {
			row := (*[3]T)(to.Data[i*to.Step:])
			row[0], row[1], row[2] = a[i], b[i], c[i]
		}
		return
	}
	for ; j < n; j++ {
		for i := range m {
			to.Data[i*to.Step+j] = from.Data[i*from.RowStep+j*from.ColStep]
		}
	}
}

// transpose sets the m×n matrix z to xᵀ. The last rows and columns may overlap those before.
func transpose(m, n int, z, x Rows[float32]) {
	for j := 0; j < n; j += Lanes() {
		j = min(j, n-Lanes())
		active.transpose(z.From(0, j).first(m, Lanes()), x.From(j, 0).first(Lanes(), m), 4*z.Step, 4*x.Step, m/4)
		if m%4 != 0 {
			active.transpose(&z.From(m-4, j).Data[0], &x.From(j, m-4).Data[0], 4*z.Step, 4*x.Step, 1)
		}
	}
}
