## formats and arrays
print/x 255
print/t 10
print/c 65
print table
print table[1]@3
print -elements 2 -- table
print greeting
print 1.5 * 2
## the value history
print 10
print $ + 1
print $$2
print $1 * $2
show values
## examining memory
start
x/4dw table
x
x/s greeting
print $_
## assignment
break 33
run
set var total = 50
print point.x = 9
set {int}&table[0] = 7
set var i = 4
print table
continue
## calls
start
print add(2, 3)
call bump()
print total
## a display follows a call through a pointer
display total
start
print (*indirect)()
display
next
## displays
break 33
display total
display/x total * 4
run
continue
disable display 1
continue
enable display 1
undisplay 2
continue
## the radix
set output-radix 16
break add if b == 4
run
print a + 20
set $i = 0
while $i < 11
set $i++
end
print $i
up
set radix 10
print i
## print settings
start
next 3
set print pretty on
print point
set print repeats 2
print table
with print pretty off -- print point
## convenience variables and functions
init-if-undefined $n = 4
set $n = $n * 2
print $n
print $_isvoid($nothing)
print $_as_string(1)
## searching and saving memory
start
find /w &table[0], +24, 4
print $numfound
dump binary value table.bin table
shell wc -c < table.bin
