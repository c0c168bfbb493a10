## by function, line and offset
break add
break subject.cpp:33
run
continue
tbreak -1
continue
print i
## a condition
break add if b == 3
run
print a
## a condition on a continued line
break subject.cpp:16 \
  if b == 2
run
print b
## a condition is changed and removed
break add
condition $bpnum b == 2
run
condition 1
continue
print b
## a condition with an unknown name
# refused: has a name that is unknown at add
break add if nosuch > 1
echo not reached\n
## an unknown name in a new condition
break add
condition 1 nosuch > 1
echo not reached\n
## ignore
break add
set $n = 2
ignore $bpnum $n + 1
run
print b
## continue with a count
break add
run
continue 3
print b
## temporary breakpoints
tbreak add
run
continue
## disable, enable and delete
break add
break 33
disable 1
run
enable 1
delete 2
continue
print b
delete
continue
## enable once and enable count
break add
enable count 2 1
run
continue
continue
enable once 1
run
continue
## clear
break add
break 33
clear add
run
clear 33
continue
## a host thread's breakpoint
start
break add thread 1
continue
print b
## a watchpoint
start
watch total
continue
continue
print total
## a watchpoint with a condition and commands
start
watch total if total > 2
commands
print total
continue
end
continue
## dprintf
dprintf subject.cpp:23,"n is %d\n", n
run recurse
## rbreak gives commands to each
rbreak ^fact
commands
print n
end
run recurse
continue
## saved breakpoints come back
break add if b == 2
commands
print a
end
save breakpoints saved.gdb
delete
source saved.gdb
run
