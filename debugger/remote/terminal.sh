# shellcheck shell=sh
# shellcheck disable=SC2016 # quoted text is for other interpreters
#
# Opens a pseudo-terminal, prints its path on a line, and joins it to standard input and output. A shell can't unlock
# one, so it takes the first helper that the machine has. The relay gets the two sides as descriptors 3 and 4.

modes='stty -echo -opost -ixon'
relay="$modes <&4; tty <&4; cat <&3 & exec cat >&3"

perl -e '
  use Fcntl;
  my ($unlock, $get_number, $zero, $number) = (0x40045431, 0x80045430, pack("i", 0), pack("i", 0));
  $^F = 4;
  sysopen(my $ours, "/dev/ptmx", O_RDWR | O_NOCTTY) or exit 1;
  ioctl($ours, $unlock, $zero) && ioctl($ours, $get_number, $number) or exit 1;
  sysopen(my $theirs, "/dev/pts/" . unpack("i", $number), O_RDWR | O_NOCTTY) or exit 1;
  fileno($ours) == 3 && fileno($theirs) == 4 or exit 1;
  exec "sh", "-c", $ARGV[0];
' "$relay" 3>&- 4>&- && exit

for python in python3 /usr/libexec/platform-python; do
  "$python" -I -S -c '
import os, sys
for side in os.openpty():
    os.set_inheritable(side, True)
os.execvp("sh", ["sh", "-c", sys.argv[1]])
' "$relay" 3>&- 4>&- && exit
done

# The last resort: its terminal already controls a session, so cuda-gdb warns that it can't be the program's.
SHELL=/bin/sh exec script -q -f -c "$modes; tty; exec sleep 2147483647" /dev/null
