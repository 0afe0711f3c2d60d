package features

// partition is a union-find forest over rows.
type partition []int

func newPartition(n int) partition {
	p := make(partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

func partitionOf(groups []int) partition {
	p := newPartition(len(groups))
	first := map[int]int{}
	for i, group := range groups {
		if _, ok := first[group]; !ok {
			first[group] = i
		}
		p[i] = first[group]
	}
	return p
}

func (p partition) root(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

// join reports whether i and j were apart.
func (p partition) join(i, j int) bool {
	i, j = p.root(i), p.root(j)
	p[max(i, j)] = min(i, j)
	return i != j
}

func (p partition) joinAll(rows []int) {
	for _, i := range rows {
		p.join(rows[0], i)
	}
}

// roots returns the first row of each part.
func (p partition) roots() (roots []int) {
	for i := range p {
		if p[i] == i {
			roots = append(roots, i)
		}
	}
	return roots
}

func (p partition) numbers() []int {
	for i := range p {
		p[i] = p.root(i)
	}
	return number(p)
}

// joinEqual joins the rows that have the same key, unless that is the zero value.
func joinEqual[T comparable](p partition, keys []T) {
	var none T
	last := map[T]int{}
	for i, key := range keys {
		if j, ok := last[key]; ok && key != none {
			p.join(i, j)
		}
		last[key] = i
	}
}
