got=$(sh greet.sh lake)
if [ "$got" != "Hello, lake" ]; then
  echo "got '$got', want 'Hello, lake'"
  exit 1
fi
echo ok
