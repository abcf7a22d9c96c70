echo "Goodbye, $1"
