; wrong-result: opt-22 -S -O2 -mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3
; For %n = -1 this returns 2147483644, the counter of the last trip. The result returns -2147483648, the least one.
define i32 @f(i32 %n) {
entry:
  %low = and i32 %n, 3
  %trips = add i32 %low, 1
  %distance = mul i32 %trips, -2
  %end = add i32 %distance, -2147483646
  %wanted = icmp sle i32 %n, 0
  br label %loop

loop:
  %last = phi i32 [ 0, %entry ], [ %found, %loop ]
  %i = phi i32 [ -2147483646, %entry ], [ %next, %loop ]
  %found = select i1 %wanted, i32 %i, i32 %last
  %next = add i32 %i, -2
  %more = icmp ne i32 %next, %end
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %found
}
