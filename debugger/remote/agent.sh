# shellcheck shell=sh
# shellcheck disable=SC2154,SC2016 # ws_mark and ws_source are set by the client; quoted text is for later shells
#
# The far end of a link. The client sends this text to a POSIX shell, calls ws_serve, and from then on sends one call
# of a function below a line. That shell never waits for anything, so a signal always gets through.
#
# Answers share standard output. A mark is byte 037, $ws_mark, some words and a newline. "@CHANNEL" says whose bytes
# follow, and other marks are that channel's events. Only the holder of the lock writes.
#
# Descriptors: 7 is the link, 8 the lock (a pipe that holds one token), and 9 a pipe whose closing tells the janitor
# that the serving shell is gone. Every name starts with ws_, so as to leave the user's environment alone.

ws_say() { printf '\037%s%s\n' "$ws_mark" "$*"; }

ws_refuse() {
  ws_say "refused $*"
  exit 1
}

# ws_send CHANNEL COMMAND...
ws_send() {
  read -r ws_token <&8
  (
    ws_say "@$1"
    shift
    "$@"
    ws_say @
  ) >&7
  echo "$ws_token" >&8
}

# ws_pump CHANNEL READS: forwards standard input. dd is the one standard tool that hands over any bytes as they come.
ws_pump() {
  while dd bs=1048576 count="$2" >"$ws_dir/$1.chunk"; do
    [ -s "$ws_dir/$1.chunk" ] || return 0
    if [ -e "$ws_dir/$1.terminal" ]; then
      printf '\036%s%s\n' "$ws_mark" "$1" >"$ws_dir/$1.terminal"
      ws_send "$1" ws_fenced "$ws_dir/$1.chunk"
    else
      ws_send "$1" cat "$ws_dir/$1.chunk"
    fi
  done
  ws_send "" ws_say "refused Can't write to $ws_dir. Free some space there, or set TMPDIR."
}

ws_fenced() {
  ws_say fence
  cat "$1"
}

# ws_helper FUNCTION ARGUMENT...: runs in a session of its own, which ws_clean_up can find and end.
ws_helper() {
  : >"$ws_dir/$$.helper"
  [ -e "$ws_dir/closing" ] || "$@"
  exec rm -f "$ws_dir/$$.helper"
}

ws_spawn() { setsid sh "$ws_dir/agent" ws_helper "$@" 9>&- & }

# --- Questions ---

# ws_ask ID FUNCTION ARGUMENT...
ws_ask() { ws_spawn ws_answer "$@"; }

ws_answer() {
  ws_id=$1
  shift
  {
    "$@"
    ws_say "exit $?"
  } | ws_pump "$ws_id.o" 64
  rm -f "$ws_dir/$ws_id".*
}

# Runs the command that the client has put in the file ID.run.
ws_stored() {
  # shellcheck disable=SC1090
  . "$ws_dir/$ws_id.run"
}

# ws_read PATH [LIMIT]
ws_read() {
  [ -f "$1" ] || return 1
  if [ $# = 2 ]; then head -c "$2" <"$1"; else cat <"$1"; fi
}

# ws_find NAME FOLDER:FOLDER...
ws_find() (
  set -f
  IFS=:
  for ws_folder in $2; do
    case $ws_folder in /*) ;; *) ws_folder=$PWD/$ws_folder ;; esac
    if [ -f "$ws_folder/$1" ] && [ -x "$ws_folder/$1" ]; then
      printf %s "$ws_folder/$1"
      exit 0
    fi
  done
  exit 1
)

# A shell that runs one command reads few start-up files, so its PATH often lacks a toolkit that a login has.
ws_search() {
  ws_others=
  for ws_folder in /opt/nvidia/hpc_sdk/*/*/cuda/bin /opt/cuda/bin /usr/local/cuda-*/bin; do
    ws_others=$ws_folder:$ws_others
  done
  ws_find "$1" "$PATH${CUDA_HOME:+:$CUDA_HOME/bin}${CUDA_PATH:+:$CUDA_PATH/bin}:/usr/local/cuda/bin:$ws_others"
}

# --- Files ---

# ws_put NAME FORMAT
ws_put() {
  # shellcheck disable=SC2059 # the format is the data
  printf "$2" >>"$ws_dir/$1" || true >"$ws_dir/$1.failed"
  ws_alive
}

# ws_move NAME: runs the file that was put, here, where its ws_work_in holds for all that is started later.
ws_move() {
  # shellcheck disable=SC1090
  . "$ws_dir/$1"
}

# ws_work_in FOLDER...: the first that exists, else the one that the login started in.
ws_work_in() {
  cd "$ws_home" || return
  for ws_folder; do
    CDPATH='' cd -P -- "$ws_folder" && return
  done
}

# ws_place NAME PATH: moves what was put to its place.
ws_place() { [ ! -e "$ws_dir/$1.failed" ] && chmod 600 "$ws_dir/$1" && mv -f "$ws_dir/$1" "$2"; }

# --- Programs ---

# ws_start ID. `&` would leave SIGINT ignored in the program; the second setsid forks instead.
ws_start() {
  mkfifo "$ws_dir/$1.sent" "$ws_dir/$1.held" "$ws_dir/$1.in" "$ws_dir/$1.out" "$ws_dir/$1.err" ||
    ws_refuse "Can't write to $ws_dir. Free some space there, or set TMPDIR." >&7
  setsid setsid sh "$ws_dir/agent" ws_helper ws_supervise "$1" 3<>"$ws_dir/$1.sent" 9>&- </dev/null
}

# ws_input ID LINE. The client keeps less in flight than the pipes hold.
ws_input() {
  printf '%s\n' "$2" 1<>"$ws_dir/$1.sent"
  ws_alive
}

ws_feed() {
  while IFS= read -r ws_line; do
    # shellcheck disable=SC2059 # the format is the data
    case $ws_line in
      d*) printf "${ws_line#d}" ;;
      a) ws_say taken >&5 ;;
      *) return ;;
    esac
  done
}

ws_supervise() {
  ws_job=$ws_dir/$1
  ws_pump "$1.o" 1 <"$ws_job.out" 3<&- &
  ws_pump "$1.e" 1 <"$ws_job.err" 3<&- &
  cat <&3 >"$ws_job.held" &
  ws_feeders=$!
  exec 3<&- 4>"$ws_job.out" 5>"$ws_job.err"
  ws_feed <"$ws_job.held" >"$ws_job.in" 4>&- &
  ws_feeders="$ws_feeders $!"
  # Status 139 may be exit(139). The shell's own complaint tells that it was a signal.
  exec 2>"$ws_job.complaint"
  setsid sh "$ws_dir/agent" ws_launch "$1" <"$ws_job.in"
  ws_status=$?
  ws_ending="exit $ws_status"
  if [ "$ws_status" = 130 ] || [ "$ws_status" = 141 ] || { [ "$ws_status" -gt 128 ] && [ -s "$ws_job.complaint" ]; }; then
    ws_ending="signal $((ws_status - 128))"
  fi
  rm -f "$ws_job.pid"
  ws_say "$ws_ending" >&4
  ws_say "$ws_ending" >&5
  exec 4>&- 5>&-
  # shellcheck disable=SC2086 # one word a process
  kill -KILL $ws_feeders
  wait
  rm -f "$ws_job".*
}

ws_launch() {
  ws_id=$1
  exec >&4 2>&5 4>&- 5>&- 7>&- 8>&-
  echo $$ >"$ws_dir/$ws_id.pid"
  [ -e "$ws_dir/closing" ] && exit 1
  ws_say "pid $$" >&2
  ws_stored
}

ws_cannot() {
  ws_say "cannot $*" >&2
  exit 127
}

ws_enter() { CDPATH='' cd -P -- "$1" 2>/dev/null || ws_cannot "its working folder can't be entered"; }

ws_exec() {
  case $1 in
    */*) [ -e "$1" ] || ws_cannot "No such file or directory"
      { [ -f "$1" ] && [ -x "$1" ]; } || ws_cannot "Permission denied" ;;
    *) ws_find "$1" "$PATH" >/dev/null || ws_cannot "No such file or directory" ;;
  esac
  exec "$@"
}

# ws_signal ID SIGNAL [-]: to the program, or with - to its group. A line cut short must not name another process,
# so the client never sends process numbers.
ws_signal() { [ -s "$ws_dir/$1.pid" ] && read -r ws_pid <"$ws_dir/$1.pid" && kill -s "$2" -- "$3$ws_pid"; }

# ws_kill ID: the program and its group, which then need no cleaning up.
ws_kill() { ws_signal "$1" KILL - && true >"$ws_dir/$1.pid"; }

# --- Life and death ---

ws_alive() { true >"$ws_dir/silent"; }

ws_beat() { while sleep 2; do ws_send "" true; done; }

# sshd may take a quarter of an hour to notice that its peer is gone, and the GPU would be held that long.
ws_watch() {
  ws_silences=0
  while [ "$ws_silences" -lt 12 ]; do
    echo >"$ws_dir/silent"
    sleep 1
    if [ -s "$ws_dir/silent" ]; then ws_silences=$((ws_silences + 1)); else ws_silences=0; fi
  done
  kill -KILL "$1"
}

ws_janitor() {
  read -r ws_word
  [ "$ws_word" = dismissed ] || ws_clean_up
}

# ws_await PROCESS: all the waits together last five seconds at most.
ws_await() {
  while kill -s 0 -- "$1" && [ "$ws_waits" -lt 100 ]; do
    sleep 0.05 || sleep 1
    ws_waits=$((ws_waits + 1))
  done
}

# Each program gets the chance to end its own children in its own way: cuda-gdb may have a process to let go of.
ws_clean_up() {
  true >"$ws_dir/closing"
  ws_leaders=
  for ws_file in "$ws_dir"/*.pid; do
    [ -s "$ws_file" ] || continue
    read -r ws_pid <"$ws_file" || continue
    ws_leaders="$ws_leaders $ws_pid"
    # The link may no longer take their last words.
    ws_spawn ws_discard "${ws_file%.pid}"
    kill -s TERM "$ws_pid"
    kill -s CONT -- "-$ws_pid"
  done
  ws_waits=0
  for ws_pid in $ws_leaders; do
    ws_await "$ws_pid"
    kill -s TERM -- "-$ws_pid"
  done
  for ws_pid in $ws_leaders; do
    ws_await "-$ws_pid"
    kill -s KILL -- "-$ws_pid"
  done
  for ws_file in "$ws_dir"/*.helper; do
    ws_pid=${ws_file##*/}
    kill -s KILL -- "-${ws_pid%.helper}"
  done
  rm -rf "$ws_dir" || rm -rf "$ws_dir"
}

ws_discard() {
  cat <"$1.err" >/dev/null &
  cat <"$1.out" >/dev/null
}

ws_serve() {
  ws_home=$PWD
  for ws_tool in cat chmod dd head ln mkdir mkfifo mktemp mv rm setsid sleep; do
    command -v "$ws_tool" >/dev/null || ws_refuse "It has no $ws_tool. Install coreutils and util-linux, or busybox."
  done
  for ws_folder in "${TMPDIR:-/tmp}" /tmp /dev/shm "$HOME"; do
    case $ws_folder in /*) ws_dir=$(mktemp -d "$ws_folder/warpsight.XXXXXX" 2>/dev/null) || continue ;; *) continue ;; esac
    printf 'ws_mark=%s\nws_dir=${0%%/*}\n%s\n"$@"\n' "$ws_mark" "$ws_source" >"$ws_dir/agent" &&
      mkfifo "$ws_dir/lock" "$ws_dir/life" && break
    rm -rf "$ws_dir"
  done
  [ -d "$ws_dir" ] || ws_refuse "It has no temporary folder that can be written to. Set TMPDIR there."
  exec 7>&1 8<>"$ws_dir/lock" 2>/dev/null
  setsid sh "$ws_dir/agent" ws_janitor <"$ws_dir/life" >/dev/null 7>&- &
  exec 9>"$ws_dir/life"
  trap 'trap "" HUP INT TERM PIPE; ws_clean_up; echo dismissed >&9; exec 9>&-; wait' EXIT
  trap exit HUP INT TERM PIPE
  ws_say "ready $ws_dir"
  exec >/dev/null
  echo >&8
  ws_spawn ws_beat
  ws_spawn ws_watch $$
}
