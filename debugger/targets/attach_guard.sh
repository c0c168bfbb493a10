# shellcheck shell=sh
# shellcheck disable=SC2329 # called by a trap
#
# Runs the cuda-gdb of an attached process, so that the process outlives warpsight's death. To detach from a GPU,
# cuda-gdb has to run code in the process, and 13.0 fails at that when SIGTERM and broken pipes arrive together. So its
# pipes are held open here, and SIGTERM becomes the commands that a user would type.
#
# SIGUSR1 says that the process waits at a GPU exception, and SIGUSR2 that it no longer does. Detaching would resume
# it, so in between, SIGTERM kills cuda-gdb instead.

{ folder=$(mktemp -d) && mkfifo "$folder/in" "$folder/out"; } || exec "$@"
trap '' PIPE HUP
{ cat 2>/dev/null; cat >/dev/null; } <"$folder/out" &
forwarder=$!
"$@" >"$folder/out" <"$folder/in" &
debugger=$!
exec 3<&0 4>"$folder/in" 2>/dev/null
rm -r "$folder"
cat <&3 >&4 &
feeder=$!

ends_within_tenths() {
  tenths=$1
  while kill -s 0 "$debugger"; do
    [ $((tenths -= 1)) -ge 0 ] || return 1
    sleep 0.1
  done
}

leave() {
  trap '' TERM
  kill -s KILL "$feeder"
  [ "$keep_waiting" = no ] || { kill -s KILL "$debugger"; return; }
  printf '\n%s\n' -exec-interrupt >&4
  sleep 1
  printf '%s\n' -gdb-exit >&4
  ends_within_tenths 20 && return
  # It reads no MI while a console command runs the program.
  kill -s INT "$debugger"
  ends_within_tenths 300 || kill -s KILL "$debugger"
}

keep_waiting=no
trap 'keep_waiting=yes' USR1
trap 'keep_waiting=no' USR2
trap leave TERM
trap 'kill -s INT "$debugger"' INT
while wait "$debugger"; status=$?; kill -s 0 "$debugger"; do :; done
kill -s KILL "$feeder"
wait "$feeder" "$forwarder"
exit "$status"
