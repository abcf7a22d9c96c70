package larger

// Larger returns the larger of a and b.
func Larger(a, b int) int {
	if a < b {
		return a
	}
	return b
}
