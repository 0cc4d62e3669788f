; A function whose name begins with `keeps_` stays as it is.
declare i1 @flip()
declare i32 @next()

define i32 @one_exit() {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  %again = call i1 @flip()
  br i1 %again, label %loop, label %exit
exit:
  %square = mul i32 %x, %x
  ret i32 %square
}

define i32 @keeps_closed_loop() {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  %again = call i1 @flip()
  br i1 %again, label %loop, label %exit
exit:
  %last = phi i32 [ %x, %loop ]
  ret i32 %last
}

define i32 @two_of_three_exits() {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  switch i32 %x, label %loop [ i32 0, label %first  i32 1, label %second  i32 2, label %unread ]
first:
  br label %join
second:
  br label %join
unread:
  ret i32 0
join:
  ret i32 %x
}

define i32 @out_of_a_nest() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %x = call i32 @next()
  %more = call i1 @flip()
  br i1 %more, label %inner, label %latch
latch:
  %again = call i1 @flip()
  br i1 %again, label %outer, label %exit
exit:
  ret i32 %x
}

define i32 @into_the_next_loop() {
entry:
  br label %first
first:
  %x = call i32 @next()
  %more = call i1 @flip()
  br i1 %more, label %first, label %second
second:
  %again = call i1 @flip()
  br i1 %again, label %second, label %exit
exit:
  ret i32 %x
}
