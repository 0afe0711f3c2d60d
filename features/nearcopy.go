package features

// nearCopies calls join for pairs of pictures that are near copies.
func nearCopies(sketches []sketch, join func(i, j int)) {
	first := map[sketch]int{}
	for i, s := range sketches {
		if j, ok := first[s]; ok {
			join(i, j)
		}
		first[s] = i
	}
}
