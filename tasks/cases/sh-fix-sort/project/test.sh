got=$(printf '9\n100\n25\n' | sh largest.sh)
if [ "$got" != 100 ]; then
  echo "largest.sh printed '$got', want 100"
  exit 1
fi
echo ok
