## backtraces
break factorial if n == 1
run recurse
backtrace
backtrace 2
backtrace -1
backtrace full 1
## up, down and frame
break factorial if n == 1
run recurse
up
print n
up 2
print n
down
print n
frame 0
print n
## frames by name, and quietly
break factorial if n == 2
run recurse
frame function main
print argc
select-frame 1
print n
up-silently
print n
## finish from an outer frame
break factorial if n == 1
run recurse
up 2
finish
print n
## beyond the outermost frame
start
up
## locals and arguments
break 17
run
info args
info locals
## in every thread and frame
break factorial if n == 3
run recurse
thread apply all -q print n
frame apply 2 -q print n
## listing
list add
list
list 8,10
## the size of a listing
set listsize 3
list factorial
list
## searching the source
list 1,5
search factorial
search factorial
reverse-search bump
## lines and symbols
info line 16
info symbol add
info address total
info scope add
whatis table
ptype Point
