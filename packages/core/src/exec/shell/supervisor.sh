# Runs Tarn's commands, inside the sandbox if there is one, and outlives Tarn just long enough to clean up.
# Arguments: a private folder, the name of the variable that marks every process it starts, and a command's -c text.
# Reads lines of "REQUEST VERB ARGUMENTS..." and answers each with "REQUEST RESULT...".
# Written for bash 3.2, which macOS ships. Linux has /proc, where slim containers have no ps.
folder=$1 mark=$2 boot=$3 session=''
exec 2>/dev/null
set -m
[[ -d /proc/self ]] && read -r _ _ _ _ _ session _ <"/proc/$$/stat"

# Prints the processes whose /proc file matches. A stat file reads "PID (NAME) STATE PARENT GROUP SESSION ...".
matching() {
  local path
  for path in $(LC_ALL=C grep -lszE "$2" /proc/[0-9]*/"$1"); do
    path=${path#/proc/}
    [[ ${path%/*} == "$$" ]] || echo "${path%/*}"
  done
}

marked() {
  if [[ $session ]]; then matching environ "^$mark=$1\$"
  else ps -AEww -o pid=,command= | grep -E " [${mark:0:1}]${mark:1}=$1( |\$)" | awk '{ print $1 }'; fi
}

children() {
  if [[ $session ]]; then matching stat "\\) . (${1// /|}) "
  else pgrep -P "${1// /,}"; fi
}

# Whether a command's group has a member. Zombies do not count: in a container nothing may ever reap them.
lingers() {
  kill -0 -- "-$1" && [[ ! $session || $(matching stat "\\) [^Z] [0-9]+ $1 $session ") ]]
}

alive() {
  local pid state
  for pid; do
    state=''
    read -r state <"/proc/$pid/stat"
    kill -0 "$pid" && [[ $state != *') Z '* ]] && return
  done
  return 1
}

# Ends the given processes, their groups, and all that descends from them.
stop() {
  local found pids='' targets='' pid
  for pid; do alive "$pid" && found="${found:+$found }$pid"; done
  while [[ $found ]]; do
    for pid in $found; do [[ "$pids " == *" $pid "* ]] || pids="$pids $pid" targets="$targets $pid -$pid"; done
    found=$(echo $(children "$found"))
  done
  [[ $pids ]] || return
  # A command's shell leads its group, and must get one signal only: a second would kill it while it saves its state.
  for pid in $pids; do kill -TERM -- "-$pid" || kill -TERM "$pid"; done
  kill -CONT -- $targets
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    alive $pids || break
    sleep 0.02
  done
  kill -KILL -- $targets
}

# The mark finds a daemon that has left its group and its parent; the group finds one that cleared its environment.
stop_job() {
  if [[ $2 && $session ]]; then stop $(marked "$1") $(matching stat "\\) . [0-9]+ $2 $session ")
  else stop $(marked "$1") $2; fi
}

# Each command is a fresh bash in a process group of its own, so that nothing it does can harm the next.
run() {
  local request=$1 job=$2 output=$folder/$3 input=$folder/$4 pid status
  set -m
  export "$mark=$job"
  "$BASH" --norc -c "$boot" bash "$folder/$job.sh" </dev/null 97<"$input" >"$output" 2>&1 &
  pid=$!
  echo "$request started $pid"
  wait $pid
  status=$?
  lingers $pid
  echo "$request $status $?"
}

finish() {
  trap : TERM HUP INT PIPE
  # In a PID namespace the session can belong to an outsider, and everything ends with the namespace anyway.
  stop $(marked '[0-9]+') $([[ $session == "$$" ]] && matching stat "\\) . [0-9]+ [0-9]+ $$ ")
}

trap finish EXIT
while read -r request verb arguments; do
  case $verb in
    run) run "$request" $arguments & ;;
    stop) { stop_job $arguments; echo "$request"; } & ;;
    fifo) mkfifo "$folder/$arguments"; echo "$request $?" ;;
    lingers) lingers "$arguments"; echo "$request $?" ;;
  esac
done
