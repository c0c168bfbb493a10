## a user-defined command that steps
define nn
next
print total
end
break 32
run
nn
nn
## arguments
define show-sum
print $argc
print $arg0 + $arg1
end
show-sum 1 (2*3)
show-sum 1
## any number of arguments
define each
set $i = 0
while $i < $argc
eval "print $arg%d", $i
set $i = $i + 1
end
end
each 1 "two words" 3
## recursion
define count-down
if $arg0 > 0
print $arg0
eval "count-down %d", $arg0 - 1
end
end
count-down 3
## a loop that steps
break 32
run
delete
set $i = 0
while $i < 4
next
print total
set $i = $i + 1
end
## leaving and skipping in loops
set $i = 0
while 1
set $i++
if $i == 2
loop_continue
end
if $i > 4
loop_break
end
printf "%d ", $i
end
echo \n
## a loop until the program ends
break add
run
while $_isvoid($_exitcode)
print b
continue
end
## one line from several commands
echo total=
output total
echo , hex=
output/x 255
printf ", %s\n", "done"
echo \n
## output before a failure
define broken
print 1
print nosuch
print 2
end
broken
## hooks
define hook-stop
echo stopped\n
end
define hook-next
echo before\n
end
define hookpost-next
echo after\n
end
break 32
run
n
delete
continue
## a hook doesn't call itself
define hook-echo
echo <
end
define hookpost-echo
echo >\n
end
echo text
## a sourced file that runs the program
shell printf 'break add\r\nrun\r\nprint b\r\ncontinue\r\nprint b\r\n' > inner.gdb
source inner.gdb
print a
## a failure in a sourced file
shell printf 'print 1\nprint nosuch\nprint 2\n' > inner.gdb
source inner.gdb
print 3
## aliases
alias go = continue
alias px = print/x
break add
run
go
print b
## a user-defined command in every thread
define twice
print 2 * b
end
document twice
Doubles b.
end
break add if b == 2
run
thread apply all -q twice
help twice
## logging
set logging file log.txt
set logging overwrite on
set logging enabled on
print 42
set logging enabled off
shell grep = log.txt
## pipes and the shell's exit code
pipe print table | tr -d ,
shell exit 3
print $_shell_exitcode
