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

read -r members
read -r _
if [ "$1" != 0 ]; then
  members=$(family $members)
  kill -s TERM $members
  kill -s CONT $members
  sleep "$1"
fi
kill -s KILL $(family $members)
kill -s KILL 0
