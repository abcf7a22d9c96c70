# Runs Tarn's commands, inside the sandbox if there is one, and outlives Tarn just long enough to clean up.
# Arguments: a private folder, the name of the variable that marks every process it starts, and a command's -c text.
# Reads lines of "REQUEST VERB ARGUMENTS..." and answers each with "REQUEST RESULT...".
# Written for bash 3.2, which macOS ships.
folder=$1 mark=$2 boot=$3
exec 2>/dev/null
set -m

matching() { LC_ALL=C grep -lszE "$2" /proc/[0-9]*/"$1" | cut -d/ -f3; }

marked() {
  if [[ -d /proc/self ]]; then matching environ "^$mark=$1\$"
  else ps -AEww -o pid=,command= | grep -E " [${mark:0:1}]${mark:1}=$1( |\$)" | awk '{ print $1 }'; fi
}

children() {
  if [[ -d /proc/self ]]; then matching stat "\\) . (${1// /|}) "
  else pgrep -P "${1// /,}"; fi
}

alive() {
  local pid
  for pid; do kill -0 -- "$pid" && return; done
  return 1
}

# Ends the processes with a given mark, the given groups, and all that descends from them. The mark finds a daemon
# that has left its group and its parent; descent finds a child that has cleared its environment.
stop() {
  local targets='' pid found
  found=$(echo $(marked "$1") "${@:2}")
  while [[ $found ]]; do
    for pid in $found; do targets="$targets $pid -$pid"; done
    found=$(echo $(children "$found"))
  done
  [[ $targets ]] || return
  kill -TERM -- $targets
  kill -CONT -- $targets
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    alive $targets || return
    sleep 0.02
  done
  kill -KILL -- $targets
}

# Each command is a fresh bash in a process group of its own, so that nothing it does can harm the next.
run() {
  local request=$1 job=$2 output=$folder/$3 input=${4:+$folder/$4} status
  set -m
  export "$mark=$job"
  "$BASH" --norc -c "$boot" bash "$folder/$job.sh" <"${input:-/dev/null}" >"$output" 2>&1 &
  echo "$request started $!"
  wait $!
  status=$?
  alive -$!
  echo "$request $status $?"
}

finish() {
  trap '' TERM HUP INT PIPE
  stop '[0-9]+' $groups $(jobs -pr)
  rm -rf "$folder"
}

groups=''
trap finish EXIT
while read -r request verb arguments; do
  case $verb in
    run) run "$request" $arguments & ;;
    stop) { stop $arguments; echo "$request"; } & ;;
    fifo) (cd "$folder" && mkfifo $arguments); echo "$request $?" ;;
    alive) alive "-$arguments"; echo "$request $?" ;;
    groups) groups=$arguments; echo "$request" ;;
  esac
done
