package rectangle

func Area(width, height int) int {
	return width * height
}

func Perimeter(width, height int) int {
	return 2 * (width + height)
}
