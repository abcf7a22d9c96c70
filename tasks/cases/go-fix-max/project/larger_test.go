package larger

import "testing"

func TestLarger(t *testing.T) {
	if got := Larger(2, 7); got != 7 {
		t.Errorf("Larger(2, 7) = %d, want 7", got)
	}
	if got := Larger(9, 3); got != 9 {
		t.Errorf("Larger(9, 3) = %d, want 9", got)
	}
}
