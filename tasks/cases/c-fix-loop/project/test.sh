set -e
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT
cc test.c count.c -o "$build/test"
"$build/test"
