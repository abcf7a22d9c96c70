set -e
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT
rustc test.rs -o "$build/test"
"$build/test"
