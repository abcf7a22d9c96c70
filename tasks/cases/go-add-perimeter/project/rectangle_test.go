package rectangle

import "testing"

func TestRectangle(t *testing.T) {
	if got := Area(2, 5); got != 10 {
		t.Errorf("Area(2, 5) = %d, want 10", got)
	}
	if got := Perimeter(2, 5); got != 14 {
		t.Errorf("Perimeter(2, 5) = %d, want 14", got)
	}
	if got := Perimeter(3, 3); got != 12 {
		t.Errorf("Perimeter(3, 3) = %d, want 12", got)
	}
}
