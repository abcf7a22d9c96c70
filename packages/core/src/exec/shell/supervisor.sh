# Runs Tarn's commands, inside the sandbox if there is one, and outlives Tarn just long enough to clean up.
# Arguments: a private folder, the name of the variable that marks every process it starts, and a command's -c text.
# Reads lines of "REQUEST VERB ARGUMENTS..." and answers each with "REQUEST RESULT...".
# Descriptor 3 is Node's channel to Tarn. Only `on_channel` passes it on.
# Written for bash 3.2, which macOS ships. Linux has /proc, where slim containers have no ps.
folder=$1 mark=$2 boot=$3 session=''
exec 2>/dev/null
unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
set -m
[[ -d /proc/self ]] && read -r _ _ _ _ _ session _ <"/proc/$$/stat"

# Prints the processes whose /proc file matches. A stat file reads "PID (NAME) STATE PARENT GROUP SESSION ...".
# Only the options of every grep are used, since some builds of BusyBox have no -z.
matching() {
  local path
  for path in $(LC_ALL=C grep -lsE "$2" /proc/[0-9]*/"$1"); do
    path=${path#/proc/}
    [[ ${path%/*} == "$$" ]] || echo "${path%/*}"
  done
}

marked() {
  if [[ $session ]]; then matching environ "(^|[^[:print:]])$mark=$1([^0-9]|\$)"
  else ps -AEww -o pid=,command= | grep -E " [${mark:0:1}]${mark:1}=$1( |\$)" | awk '{ print $1 }'; fi
}

children() {
  if [[ $session ]]; then matching stat "\\) . (${1// /|}) "
  else pgrep -P "${1// /,}"; fi
}

# Whether a command's group has a member. Zombies do not count: in a container nothing may ever reap them.
lingers() {
  kill -0 -- "-$1" || return
  [[ $session ]] || return 0
  # A grep that cannot even find the supervisor proves nothing.
  [[ $(matching stat "\\) [^Z] [0-9]+ $1 $session ") ]] || ! grep -qs "^$$ " "/proc/$$/stat"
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

# Ends a command's group, if one is given, and then the other processes given, their groups, and all that descends from
# them. The group is signalled even if its leader has gone and no search works here.
stop() {
  local group=$1 found=$1 pids='' targets='' pid
  shift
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
    alive $pids || { [[ $group ]] && lingers "$group"; } || break
    sleep 0.02
  done
  kill -KILL -- $targets
}

# The mark finds a daemon that has left its group and its parent; the group finds one that cleared its environment.
processes_of() {
  local job=$1 group=$2
  marked "$job"
  [[ $group && $session ]] && matching stat "\\) . [0-9]+ $group $session "
}

stop_job() {
  stop "$2" $(processes_of "$@")
}

# Prints the inodes of the sockets that a job has open.
sockets_of() {
  local pid folders=''
  for pid in $(processes_of "$@"); do folders="$folders /proc/$pid/fd/"; done
  [[ $folders ]] && ls -ln $folders | sed -n 's/.*socket:\[\([0-9]*\)\].*/\1/p'
}

# Takes Node's path and a program's source, with a tab between them. The user's options for Node would only slow it.
on_channel() {
  NODE_CHANNEL_FD=3 NODE_OPTIONS='' NODE_EXTRA_CA_CERTS='' "${1%%$'\t'*}" -e "${1#*$'\t'}" </dev/null >/dev/null
}

# Each command is a fresh bash in a process group of its own, so that nothing it does can harm the next.
run() {
  local request=$1 job=$2 output=$folder/$3 input=$folder/$4 pid status
  set -m
  export "$mark=$job"
  "$BASH" --norc -c "$boot" bash "$folder/$job.sh" </dev/null 97<"$input" >"$output" 2>&1 &
  pid=$!
  trap 'kill -KILL -- "-$pid"; exit' USR1
  echo "$request started $pid"
  wait $pid
  status=$?
  lingers $pid
  echo "$request $status $?"
}

finish() {
  trap : TERM HUP INT PIPE
  # In a PID namespace the session can belong to an outsider, and everything ends with the namespace anyway.
  stop '' $(marked '[0-9]+') $([[ $session == "$$" ]] && matching stat "\\) . [0-9]+ [0-9]+ $$ ")
  # Where no search works, each `run` still knows the group of its own command.
  kill -USR1 $(jobs -p)
}

trap finish EXIT
while read -r request verb arguments; do
  case $verb in
    run) { exec 3>&-; run "$request" $arguments; } & ;;
    stop) { stop_job $arguments; echo "$request"; } & ;;
    sockets) echo "$request" $(sockets_of $arguments) & ;;
    channel) { on_channel "$arguments"; echo "$request"; } & ;;
    fifo) mkfifo "$folder/$arguments"; echo "$request $?" ;;
    lingers) lingers "$arguments"; echo "$request $?" ;;
  esac
done
