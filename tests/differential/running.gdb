## a run to the end
run
print $_exitcode
## arguments are read by a shell, and kept
run args 'two words' "" \$HOME
run
show args
## set args
set args args one
run
## the environment
set environment COLOUR=red
run variable
unset environment COLOUR
run
## the exit code is passed on
run xit 7
quit $_exitcode
## quit takes an expression, and ends the script
quit 1 + 2
echo not reached\n
## start, kill and start again
start
kill
start
print argc
## run again at a stop
break add
run
continue
run
print b
## input from a file
run input < /dev/null
## an error ends the script
print 1
print nosuch
echo not reached\n
## nothing to continue
continue
## a run in the background
# refused: refuses '&'
run &
## non-stop mode
# refused: must stay off
set non-stop on
## the settings that scripts start with
set pagination off
set confirm off
set non-stop off
set width 0
set height 0
set breakpoint pending on
print total
