; hang: opt-22 -S -passes=newgvn
define void @f(i128 %start, ptr %p) {
entry:
  br label %loop

loop:
  %index = phi i128 [ %start, %entry ], [ %next, %latch ]
  %offset = trunc i128 %index to i64
  %address = getelementptr i8, ptr %p, i64 %offset
  %byte = load i8, ptr %address, align 1
  %zero = icmp eq i8 %byte, 0
  br i1 %zero, label %forget, label %latch

forget:
  br label %latch

latch:
  %next = phi i128 [ %index, %loop ], [ undef, %forget ]
  br label %loop
}
