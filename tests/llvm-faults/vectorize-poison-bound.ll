; wrong-result: opt-22 -S -passes=loop-vectorize -force-vector-width=4
; If %limit is 0 this leaves before it reads %n, which may be poison. The result branches on a count made from %n.
define i32 @f(i8 %x, i8 %limit) {
entry:
  %maybe = call i8 @llvm.cttz.i8(i8 %x, i1 true)
  %n = and i8 %maybe, 1
  br label %loop

loop:
  %i = phi i8 [ -128, %entry ], [ %next, %latch ]
  %within = icmp ult i8 %i, %limit
  br i1 %within, label %latch, label %early

latch:
  %next = add i8 %i, 2
  %done = icmp sge i8 %i, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i32 0

early:
  ret i32 1
}

declare i8 @llvm.cttz.i8(i8, i1)
