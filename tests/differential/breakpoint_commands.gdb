## silent, printf and continue
break add
commands
silent
printf "a=%d b=%d\n", a, b
continue
end
run
## a backtrace at each hit
break factorial
commands
backtrace
continue
end
run recurse
## what follows a resume is dropped
break add
commands
next
echo not reached\n
end
run
print sum
## a conditional resume
break add
commands
silent
if b < 3
continue
else
print b
end
end
run
print a
## two breakpoints at one place
break add
break add
commands 1
echo first\n
end
commands 2
echo second\n
end
run
## one list for several, and an empty list
break add
break 33
commands 1-2
print total
end
run
continue
commands 1
end
continue
## a temporary breakpoint's commands
tbreak add
commands
print b
continue
end
run
## commands that change the program
break 17
commands
silent
set var sum = 100
continue
end
run
## a failure in the commands ends the script
break add
commands
print nosuch
continue
end
run
echo not reached\n
## commands wait for the end of a loop
break add
commands
echo hit\n
end
run
set $i = 0
while $i++ < 2
continue
end
## commands set a breakpoint with commands
break 33
commands
tbreak add
commands
print b
end
end
run
continue
## quit in the commands
break add if b == 2
commands
quit b
end
run
