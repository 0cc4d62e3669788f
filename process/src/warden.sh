# Reads the number of a process, waits for the end of its own input, and then ends that process and its descendants.
# $1 is how many seconds they get to clean up.
trap '' HUP INT QUIT TERM TSTP TTIN TTOU

# Lists these processes and their descendants. Each is stopped first, so that it starts no more.
family() {
  for process; do
    kill -s STOP "$process" || continue
    echo "$process"
    for list in /proc/"$process"/task/*/children; do
      children=
      read -r children < "$list"
      family $children
    done
  done
}

# Lists the processes that have this warden's mark in their environment, whoever their parent is.
marked() {
  grep -lzx "THIMBLE_WARDEN=$$" /proc/[0-9]*/environ | cut -d / -f 3
}

read -r members
read -r _
if [ "$1" != 0 ]; then
  members=$(family $members $(marked))
  kill -s TERM $members
  kill -s CONT $members
  sleep "$1"
fi
kill -s KILL $(family $members $(marked))
# One may have forked before it stopped.
kill -s KILL $(family $(marked))
kill -s KILL 0
