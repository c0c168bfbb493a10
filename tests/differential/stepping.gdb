## next and step
break 32
run
step
next
next
next
print total
## stepping by a count
break 32
run
delete
next 3
print i
## finish
break add if b == 3
run
finish
print $
## until and advance
break 33
run
delete
until
until
run
start
advance 33
advance add
print b
## instructions
break add
run
stepi 2
nexti
print $pc
## skip
skip add
break 32
run
step
## jump
break 32
run
delete
tbreak 53
jump 35
print total
## return
break add if b == 1
run
pipe return 40 | cat > /dev/null
delete
continue
## a signal stops the program, and is delivered
run signal
print $_siginfo.si_signo
continue
## handle
handle SIGUSR1 nostop noprint pass
run signal
## signal 0
run signal
signal 0
## a crash
run crash
print point
continue
print $_exitsignal
## following a fork's child
set follow-fork-mode child
break add
run fork
print a
next
print sum
continue
## keeping both sides of a fork
set detach-on-fork off
set follow-fork-mode child
break add
run fork
thread 1
print a
continue
inferior 1
continue
print a
backtrace
continue
## catching a fork
catch fork
run fork
delete
break add
continue
print a
## exec
break add
run exec
print b
## the text interface
# refused: full-screen console
layout src
