; Computations that have moved into or out of the inputs of a phi.

declare i1 @again()

define i1 @src_table(i1 %c) {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ 7, %loop ]
  %chosen = select i1 %c, i32 0, i32 %n
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %r = icmp eq i32 %chosen, 0
  ret i1 %r
}
define i1 @tgt_table(i1 %c) {
entry:
  br label %loop
loop:
  %is_zero = phi i1 [ true, %entry ], [ false, %loop ]
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %r = or i1 %c, %is_zero
  ret i1 %r
}
define i1 @bad_table.1(i1 %c) {
entry:
  br label %loop
loop:
  %is_zero = phi i1 [ false, %entry ], [ true, %loop ]
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  %r = or i1 %c, %is_zero
  ret i1 %r
}

define i32 @src_added(i32 %x) {
entry:
  %first = add i32 %x, 2
  br label %loop
loop:
  %n = phi i32 [ %first, %entry ], [ %next, %loop ]
  %next = add i32 %n, 2
  %again = call i1 @again()
  br i1 %again, label %loop, label %end
end:
  ret i32 %n
}
define i32 @tgt_added(i32 %x) {
entry:
  br label %loop
loop:
  %earlier = phi i32 [ %x, %entry ], [ %n, %loop ]
  %again = call i1 @again()
  %n = add i32 %earlier, 2
  br i1 %again, label %loop, label %end
end:
  ret i32 %n
}
define i32 @bad_added.1(i32 %x) {
entry:
  br label %loop
loop:
  %earlier = phi i32 [ %x, %entry ], [ %n, %loop ]
  %again = call i1 @again()
  %n = add i32 %earlier, 2
  br i1 %again, label %loop, label %end
end:
  ret i32 %earlier
}

; The loop runs once.
define i32 @src_once(i32 noundef %x) {
entry:
  %low = and i32 %x, 1
  br label %loop
loop:
  %n = phi i32 [ %low, %entry ], [ 9, %loop ]
  %again = icmp eq i32 %n, 5
  br i1 %again, label %loop, label %end
end:
  ret i32 %n
}
define i32 @tgt_once(i32 noundef %x) {
entry:
  br label %loop
loop:
  br i1 false, label %loop, label %end
end:
  %low = and i32 %x, 1
  ret i32 %low
}
define i32 @bad_once.1(i32 noundef %x) {
entry:
  br label %loop
loop:
  br i1 true, label %loop, label %end
end:
  %low = and i32 %x, 1
  ret i32 %low
}

define void @src_inverted(i32 %x) {
entry:
  br label %loop
loop:
  %n = phi i32 [ %x, %entry ], [ 0, %body ]
  %again = call i1 @again()
  br i1 %again, label %body, label %end
body:
  %is_set = icmp ne i32 %n, 0
  br i1 %is_set, label %end, label %loop
end:
  ret void
}
define void @tgt_inverted(i32 %x) {
entry:
  %first = icmp eq i32 %x, 0
  br label %loop
loop:
  %is_zero = phi i1 [ %first, %entry ], [ true, %body ]
  %again = call i1 @again()
  br i1 %again, label %body, label %end
body:
  br i1 %is_zero, label %loop, label %end
end:
  ret void
}
define void @bad_inverted.1(i32 %x) {
entry:
  %first = icmp eq i32 %x, 0
  br label %loop
loop:
  %is_zero = phi i1 [ %first, %entry ], [ true, %body ]
  %again = call i1 @again()
  br i1 %again, label %body, label %end
body:
  br i1 %is_zero, label %end, label %loop
end:
  ret void
}
